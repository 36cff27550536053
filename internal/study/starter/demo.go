package starter

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"

	"paircheck/internal/provider/rehearsal"
)

// DemoRepetitions keeps the demo short, with just enough pairs to show that success holds, although a few attempts fail.
const DemoRepetitions = 4

// demoSeed is chosen so that both arms take about as many steps, each fails somewhere, and the study ends in a decision.
// With most seeds, a study this small stays undecided on success.
const demoSeed = 119

// DemoScript returns what the demo's model does in one cell. Like a real one it reads more or less, sometimes writes a wrong draft
// first, and now and then leaves it. The arm only seeds the draw: what an arm saves comes from its instruction file alone.
func DemoScript(task, arm string, repetition int) rehearsal.Script {
	random := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s %s %d", demoSeed, task, arm, repetition)))) //nolint:gosec // It must be reproducible, not secret.
	way := ways[task]
	right, wrong := answers(task)
	var script rehearsal.Script
	wordiness := 1 + random.IntN(3)
	say := func(sentences []string) {
		var words []string
		for _, i := range random.Perm(len(sentences))[:1+random.IntN(wordiness)] {
			words = append(words, sentences[i])
		}
		script.Words = append(script.Words, strings.Join(words, " "))
	}
	run := func(sentences []string, command string) {
		say(sentences)
		script.Commands = append(script.Commands, command)
	}

	for _, command := range way.looks[:1+random.IntN(len(way.looks))] {
		run(lookWords, command)
	}
	// A wrong draft is found out most of the time, and the next may be wrong too.
	answer, words := right, writeWords
	for random.IntN(10) < 3 {
		if random.IntN(6) == 0 {
			answer = wrong
			break
		}
		run(words, wrong)
		run(tryWords, way.try)
		words = mendWords
	}
	run(words, answer)
	if random.IntN(2) == 0 {
		run(tryWords, way.try)
	}
	say(closeWords)
	return script
}

// answers returns the command that solves a task, and the same with the task's slip in it.
func answers(task string) (right, wrong string) {
	solution, err := tasks.ReadFile(path.Join("tasks", task, "solution"))
	if err != nil {
		panic(err) // Every starter task has one.
	}
	right = strings.TrimPrefix(string(solution), "#!/bin/sh\n")
	return right, strings.Replace(right, ways[task].slip.right, ways[task].slip.wrong, 1)
}

var (
	lookWords = []string{
		"I will look at what is here before I change anything.",
		"I want to see how this works now.",
		"The task may depend on details that its text leaves out.",
		"Let me read on.",
	}
	writeWords = []string{
		"I have seen enough to write the answer.",
		"I will keep to POSIX sh and to the style that is here.",
		"The edge cases that the task names need some care.",
		"Now the change itself.",
	}
	mendWords = []string{
		"Reading the task again, I see a case that my draft gets wrong.",
		"That is not quite what was asked for.",
		"I will write it again.",
		"The rest can stay as it is.",
	}
	tryWords = []string{
		"Let me see what that gives.",
		"I should try it before I call it done.",
		"I will compare the result with the task.",
		"A quick check.",
	}
	closeWords = []string{
		"The work is done.",
		"I changed only what the task asks for.",
		"It should now cover every case that the task names.",
		"No scratch files are left.",
	}
)
