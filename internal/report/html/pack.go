package html

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"

	"paircheck/internal/evidence/cell"
	"paircheck/internal/report/inspect"
)

const (
	// packSize cells are compressed together: enough to share their markup, few enough to open at once.
	packSize = 32
	// packMarkup is more than the element around a pack takes.
	packMarkup = 64
	// longestExcerpt is in bytes, and loadedTexts bounds the excerpts of one part across all cells, in memory.
	longestExcerpt, loadedTexts = 32 << 10, 24 << 20
	// bytesPerRequest is how much of an allowance one row of requests takes.
	bytesPerRequest = 48
)

// packCells returns the cells' details as compressed markup, cutting excerpts and lists of requests to fit room bytes.
func packCells(judged []cell.Cell, source *inspect.Source, room int) (packs []string, _ error) {
	cells := make([]inspect.Cell, len(judged))
	for i, c := range judged {
		cells[i] = detailsOf(c, source)
	}
	most := min(longestExcerpt, loadedTexts/max(1, len(cells)))
	if source != nil {
		if err := source.Load(cells, most); err != nil {
			return nil, err
		}
	}
	allowance, left := most, len(cells)
	for group := range slices.Chunk(cells, packSize) {
		share := room*len(group)/left - packMarkup
		packed, err := pack(group, source, allowance)
		for err == nil && len(packed) > share && allowance > 0 {
			// The size shrinks more slowly than the allowance, so this step cannot cut too much.
			allowance = max(0, allowance*share/len(packed)*9/10)
			packed, err = pack(group, source, allowance)
		}
		if err != nil {
			return nil, err
		}
		if len(packed) < share*4/5 {
			allowance = min(most, 2*allowance+bytesPerRequest)
		}
		packs, room, left = append(packs, packed), room-len(packed)-packMarkup, left-len(group)
	}
	return packs, nil
}

// detailsOf leaves out transcripts, which are too long for a page.
func detailsOf(c cell.Cell, source *inspect.Source) inspect.Cell {
	if source == nil {
		return inspect.Cell{Cell: c}
	}
	details := source.Cell(c)
	for i := range details.History {
		attempt := &details.History[i]
		attempt.Texts = slices.DeleteFunc(attempt.Texts, func(text inspect.Text) bool { return text.Part == inspect.Transcript })
	}
	return details
}

func pack(cells []inspect.Cell, source *inspect.Source, allowance int) (string, error) {
	views := make([]cellView, len(cells))
	for i, c := range cells {
		views[i] = viewOf(c, source, allowance)
	}
	markup, err := render("cells", views)
	if err != nil {
		return "", err
	}
	// The URL alphabet needs no escaping in an attribute.
	var packed strings.Builder
	encoder := base64.NewEncoder(base64.RawURLEncoding, &packed)
	compressor := gzip.NewWriter(encoder)
	_, err = io.WriteString(compressor, markup)
	err = errors.Join(err, compressor.Close(), encoder.Close())
	return packed.String(), err
}
