package html

import (
	"fmt"

	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// changeBytes bounds the diffs of all the candidates together.
const changeBytes = 256 << 10

// changeView is how a candidate differs from the control.
type changeView struct {
	Candidate, Remark string
	Differences       []string
	Passages          []passage
}

func changesOf(r report.Report, source *inspect.Source) (changes []changeView, _ error) {
	for i := 1; source != nil && i < len(r.Arms); i++ {
		diff, held, err := source.Change(i)
		if err != nil {
			return nil, err
		}
		text := inspect.Text{Part: inspect.Diff, Bytes: int64(len(diff)), Excerpt: diff}.Cut(changeBytes / (len(r.Arms) - 1))
		view := changeView{Candidate: r.Arms[i].Name, Differences: r.Arms[i].Differences, Passages: passagesOf(text)}
		switch {
		case !held:
			view.Remark = "There is no diff, since the study's texts are not held here: the run is redacted, or its bundle has no text."
		case text.Omitted > 0:
			view.Remark = fmt.Sprintf("Cut: these are the first %s of %s bytes.", report.Whole(text.Bytes-text.Omitted), report.Whole(text.Bytes))
		case diff == "":
			view.Remark = "The prompt, the settings and the files are the same on the first task."
		}
		changes = append(changes, view)
	}
	return changes, nil
}
