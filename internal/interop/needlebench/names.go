package needlebench

import (
	"strings"

	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/model"
)

const (
	native    = "native"
	kernel    = "kernel"
	kernelCPU = "kernel-cpu"
)

var (
	dashes = strings.NewReplacer("_", "-", ".", "-")
	date   = lazy.Regexp(`-\d{8}$`)
	// release is what takes the place of "-latest" in the name that an alias resolves to.
	release = lazy.Regexp(`-\d{4}$`)
)

// splitArm reads "<model>-<arm>".
func splitArm(name string) (stem, arm string, ok bool) {
	for _, suffix := range []string{"-" + native, "-" + kernelCPU, "-" + kernel} {
		if stem, found := strings.CutSuffix(name, suffix); found && stem != "" {
			return stem, suffix[1:], true
		}
	}
	return "", "", false
}

func armNamed(text string) string {
	text = normalize(text)
	if text == "cpu" {
		return kernelCPU
	}
	return text
}

func canonicalName(name string) string { return dashes.Replace(normalize(name)) }

// modelKey is the same for two folders of one model.
func modelKey(name string) string { return canonicalName(name[strings.LastIndexByte(name, '/')+1:]) }

func sameModel(claimed, observed string) bool {
	if claimed == observed {
		return true
	}
	claimed, observed = date().ReplaceAllString(modelKey(claimed), ""), date().ReplaceAllString(modelKey(observed), "")
	if alias, ok := strings.CutSuffix(claimed, "-latest"); ok && release().ReplaceAllString(observed, "") == alias {
		return true
	}
	return model.Matches(label.Label(claimed), label.Label(observed))
}
