package fleet

import (
	"testing"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/history"
)

func TestABlockStaysOnItsWorker(t *testing.T) {
	for name, c := range map[string]struct {
		first Member
		want  label.Label
	}{
		"although that is full": {Member{ID: "a", Slots: 1}, "a"},
		"or overdue":            {Member{ID: "a", Slots: 1, Overdue: true}, "a"},
		"until it is lost":      {Member{ID: "a", Slots: 1, Gone: "silent"}, "b"},
		"or leaving":            {Member{ID: "a"}, "b"},
	} {
		p := newPlacement()
		p.members = []Member{{ID: "a", Slots: 1}}
		p.place(&history.Cell{Block: 7})
		if p.canPlace(false) || !p.canPlace(true) {
			t.Errorf("%s: a full worker takes the rest of a block, and no new one", name)
		}
		p.members = []Member{c.first, {ID: "b", Slots: 4}}
		if got := p.place(&history.Cell{Block: 7}); got != c.want {
			t.Errorf("%s: the second arm went to %s, want %s", name, got, c.want)
		}
		if got := p.place(&history.Cell{Block: 8}); got != "b" {
			t.Errorf("%s: the next block went to %s", name, got)
		}
	}
}
