package frozen

import (
	"context"
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/interop/contextguard"
)

const twoArmFixed = `{"schema_version": "contextguard.bench.study-plan.v1", "repetitions": 3, "max_attempts_per_arm_unit": 2,
	"inference_seed": "0x434F4E5445585447", "correction_shuffle_seed": "0x434F525245435433", "retry_policy": "one_retry_after_valid_task_failure_v1"}`

type twoArmPlan struct {
	Namespace string `json:"namespace"`
	Seed      Seed   `json:"schedule_seed"`
}

var namespaceForm = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// TwoArms does a step of the two-arm study. Every step takes the same three files.
func (s Step) TwoArms(ctx context.Context, planFile, tasksFile, variantsFile string) error {
	loaded, err := contextguard.LoadSuite(tasksFile, variantsFile)
	if err != nil {
		return err
	}
	d, err := designTwoArms(loaded, planFile, tasksFile, variantsFile)
	if err != nil {
		return err
	}
	if s.Action == "prepare" {
		translated, err := s.Translate(loaded)
		if err != nil {
			return err
		}
		return s.prepare(ctx, d, translated, nil)
	}
	prepared, err := readDesign(s.Root, false)
	if err != nil {
		return err
	}
	d.Files = prepared.Files
	if prepared.hash() != d.hash() {
		return problemAt(s.Root, "the plan, the tasks, the variants or their settings have changed since this study was prepared",
			"undo the change, or prepare it again in another folder")
	}
	if s.Action != "analyze" && d.Files != "" {
		// The study has its own copy, so it also runs once the originals are gone.
		if translated, err := s.Translate(loaded); err == nil && hashFiles(translated) != d.Files {
			s.warn("a prompt, fixture or checker has changed since this study was prepared. The study uses its own copy of the earlier one")
		}
	}
	return s.proceed(ctx, d)
}

func designTwoArms(loaded contextguard.Suite, planFile, tasksFile, variantsFile string) (d design, err error) {
	plan, planHash, err := readDocument[twoArmPlan](planFile, twoArmFixed)
	if err != nil {
		return d, err
	}
	if !namespaceForm().MatchString(plan.Namespace) {
		return d, problemAt(planFile, "namespace is invalid", "use up to 64 letters, digits, dots, dashes and underscores")
	}
	d, err = newDesign(loaded.Tasks, tasksFile)
	if err != nil {
		return d, err
	}
	if !slices.Equal(loaded.VariantNames(), []string{Baseline, Treatment}) ||
		slices.ContainsFunc(loaded.Variants, func(v contextguard.Variant) bool { return v.Measurement == nil }) {
		return d, problemAt(variantsFile, "the study needs two measurement variants, baseline and then treatment", "correct the variants")
	}
	d.Candidate = digest.Hash(loaded.Variants[0].Measurement.Identity.CandidateHash)
	for _, variant := range loaded.Variants {
		if variant.Measurement.Identity.CandidateHash != string(d.Candidate) {
			return d, problemAt(variantsFile, "the variants' candidate hashes differ", "give both the same one")
		}
		d.Inputs.Arms = append(d.Inputs.Arms, armInputs{variant.Name, d.Candidate, digest.Of(variant.Measurement.Settings)})
	}
	variants, err := readBytes(variantsFile)
	d.Inputs.Plan, d.Inputs.Variants = planHash, digest.Of(variants)
	d.Namespace, d.Schedule = plan.Namespace, twoArmSchedule(d.Tasks, plan.Seed)
	return d, err
}

func newDesign(tasks []contextguard.Task, file string) (design, error) {
	data, err := readBytes(file)
	d := design{Schema: designSchema, Inputs: inputs{Tasks: digest.Of(data)}}
	for _, task := range tasks {
		d.Tasks = append(d.Tasks, task.ID)
	}
	if err == nil && len(tasks) != Tasks {
		err = problemAt(file, "the study needs exactly 12 tasks", "for another size, convert the suite with `paircheck init --from`")
	}
	return d, err
}
