// Package packet is what a reviewer sees and hands back: outputs with the arm hidden, and the sheet of scores.
package packet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/known"
	"paircheck/internal/analysis/review"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
)

// Limits says what blinding cannot do.
const Limits = `Names and texts that only some arms were given read ` + hidden + `. What cannot be hidden: an arm's style, length
and language, a paraphrase of its instructions, files that its tools leave behind, and how often ` + hidden + ` occurs.
A reviewer stays blind only without the run folder, its bundle or its report.
`

// Printer turns a run's cells into packets.
type Printer struct {
	run              *history.Run
	inputs, evidence blob.Store
	// answers says that every arm's agent gives one. Otherwise having one would name the arm.
	answers bool
	// marks is what tells the arms apart whatever the task.
	marks []string
	tasks map[*manifest.Task]blindTask
}

type blindTask struct {
	blinder
	prompt string
}

func NewPrinter(run *history.Run, inputs, evidence blob.Store) (*Printer, error) {
	p := &Printer{run: run, inputs: inputs, evidence: evidence, answers: true, tasks: map[*manifest.Task]blindTask{}}
	var byArm [][]string
	for _, arm := range run.Manifest.Arms {
		marks, err := fileMarks(arm, inputs)
		if err != nil {
			return nil, fmt.Errorf("read the files of arm %s: %w", arm.Name, err)
		}
		byArm, p.marks = append(byArm, marks), append(p.marks, arm.Name)
		p.answers = p.answers && answerReader(arm.Agent) != nil
	}
	p.marks = append(p.marks, unshared(byArm)...)
	return p, nil
}

// Text returns a packet as plain text that is safe in a terminal.
func (p *Printer) Text(packet *review.Packet) (string, error) {
	text, err := p.text(packet)
	if err != nil {
		return "", fmt.Errorf("read the evidence for a packet: %w", err)
	}
	return termtext.Lines(text), nil
}

func (p *Printer) text(packet *review.Packet) (string, error) {
	task, err := p.task(packet.Cell.Task)
	if err != nil {
		return "", err
	}
	// A cell with an outcome ends with the attempt that gave it.
	receipt := packet.Cell.Attempts[len(packet.Cell.Attempts)-1].Receipt
	var diff []byte
	if receipt.Diff != "" {
		diff, err = p.evidence.Read(receipt.Diff)
		if err != nil {
			return "", err
		}
	}
	text := "Packet " + packet.ID + "\n" + section("Task", task.prompt) + section("Changes", task.hide(string(diff)))
	if !p.answers {
		return text, nil
	}
	var answer string
	if receipt.Transcript != "" {
		transcript, err := p.evidence.Open(receipt.Transcript)
		if err != nil {
			return "", err
		}
		defer transcript.Close()
		answer, err = answerReader(packet.Cell.Arm.Agent).From(transcript)
		if err != nil {
			return "", err
		}
	}
	return text + section("Final answer", task.hide(answer)), nil
}

func section(title, body string) string {
	return fmt.Sprintf("\n===== %s =====\n%s\n", title, cmp.Or(strings.TrimRight(body, "\n"), "(none)"))
}

func (p *Printer) task(task *manifest.Task) (blindTask, error) {
	if known, found := p.tasks[task]; found {
		return known, nil
	}
	var prompts []string
	var byArm [][]string
	marks := slices.Clone(p.marks)
	for i, spec := range task.Specs {
		prompt, err := p.inputs.Read(spec.Prompt)
		if err != nil {
			return blindTask{}, err
		}
		own, expected, err := specMarks(p.run.Manifest.Arms[i], spec, p.inputs)
		if err != nil {
			return blindTask{}, err
		}
		prompts, byArm, marks = append(prompts, string(prompt)), append(byArm, own), append(marks, expected...)
	}
	prompt, ownLines := commonPrompt(prompts)
	// The prompt is the same in all of a task's packets, so nothing in it needs hiding.
	p.tasks[task] = blindTask{newBlinder(slices.Concat(marks, unshared(byArm), ownLines)), prompt}
	return p.tasks[task], nil
}

// answerReader is nil for an agent without final answers, or one that this release does not know.
func answerReader(name string) agent.AnswerReader {
	if adapter, found := known.Find(name); found {
		return adapter.Traits().Answer
	}
	return nil
}

// SheetName is the score sheet in an exported folder.
const SheetName = "scores.csv"

const instructions = "Read each file in packets/ and write its score in " + SheetName + ". Leave a score empty to give it later.\n" +
	"A score cannot be changed once it is imported.\n\n" + review.Rubric + "\n" + Limits

// CheckFolder refuses a folder in which an export could overwrite somebody's scores.
func CheckFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.At(problem.Pos{File: folder}, "this is not an empty folder", "give --export a new folder")
	}
	return nil
}

// Export writes the packets in their shuffled order, so that the files' times tell nothing, and then the sheet.
func (p *Printer) Export(folder string, packets []*review.Packet) error {
	if err := os.MkdirAll(filepath.Join(folder, "packets"), 0o700); err != nil {
		return err
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644) }
	for _, packet := range packets {
		text, err := p.Text(packet)
		if err != nil {
			return err
		}
		if err := write(filepath.Join("packets", packet.ID+".txt"), text); err != nil {
			return err
		}
	}
	return errors.Join(write("README.txt", instructions), write(SheetName, Sheet(packets)))
}
