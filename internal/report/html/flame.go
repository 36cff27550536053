package html

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/evidence/part"
	"paircheck/internal/report/spending"
)

var (
	//go:embed flame.html
	flameMarkup string
	//go:embed flame.css
	flameStyle string
	//go:embed flame.js
	flameScript string
)

const (
	frameHeight = 30
	// leastFrame is the share below which a part is left to the JSON. It bounds the page's size.
	leastFrame = 0.0002
)

type flamePage struct {
	Policy string
	Style  template.CSS
	Script template.JS
	Arms   []flameArm
	Notes  []string
}

type flameArm struct {
	Name, Headline, Misses string
	Causes, Advice         []string
	// Frames has each part before those below it.
	Frames []frame
}

// frame is a part's box in the flame graph, and its row in the table.
type frame struct {
	Name, Path, Dollars, Share, Tokens string
	Depth, Y, Series                   int
	// From and Size are percentages of the whole.
	From, Size float64
}

// WriteProfile writes a profile as one page, with a flame graph for each arm. Only zooming needs its script.
func WriteProfile(w io.Writer, p *spending.Profile) error {
	page := flamePage{Style: template.CSS(style + flameStyle), Script: template.JS(flameScript), Notes: append([]string{spending.Method}, p.Notes...)}
	page.Policy = policyOf(string(page.Style), flameScript)
	for _, arm := range p.Arms {
		view := flameArm{Name: arm.Name, Headline: spending.Headline(arm), Advice: spending.Advice(arm), Frames: framesOf(arm.Account, arm.Tree(), 0, 0)}
		view.Misses, view.Causes = spending.Misses(arm.Account)
		page.Arms = append(page.Arms, view)
	}
	markup, err := render("flame", page)
	if err == nil {
		_, err = io.WriteString(w, markup)
	}
	return err
}

func framesOf(account *profile.Account, nodes []*profile.Node, depth int, from float64) (frames []frame) {
	for _, node := range nodes {
		share := account.Share(node.Amount)
		if share < leastFrame && depth > 0 {
			break
		}
		f := frame{Name: node.Name(), Path: node.Path.String(), Depth: depth, Y: (depth + 1) * frameHeight, Series: seriesOf(node.Path.Kind), From: 100 * from, Size: 100 * share}
		f.Dollars, f.Share, f.Tokens = spending.Figures(account, node)
		frames = append(append(frames, f), framesOf(account, node.Below, depth+1, from)...)
		from += share
	}
	return frames
}

// seriesOf gives each kind of part its colour, which is the same on every page.
func seriesOf(kind part.Kind) int { return slices.Index(part.Kinds(), kind) }

func (frame) Percent(value float64) string { return fmt.Sprintf("%.4f%%", value) }
