// Package billing reads Anthropic's and OpenAI's usage and cost exports.
package billing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
)

// File holds one page, an array of pages, or pages one after another.
type File struct {
	Name string
	// Text is decoded, and Hash is of the file as it is stored.
	Text []byte
	Hash digest.Hash
}

// These are how an export looks before the provider has published anything for its dates.
var (
	errNoBuckets = errors.New("this export has no time buckets")
	errDateRange = errors.New("this is the provider's refusal of the dates, as Anthropic gives for a day that has not ended")
)

const waitOrCheck = "if the run was today or yesterday (UTC), its figures may not be out yet: wait a day, and export again; " +
	"otherwise check the dates and filters"

// page is one response. Its kind is empty if no bucket has a result.
type page struct {
	file     *File
	provider label.Label
	kind     event.ExportKind
	buckets  []event.Bucket
	hasMore  bool
}

func (p page) start() time.Time { return p.buckets[0].Start }
func (p page) end() time.Time   { return p.buckets[len(p.buckets)-1].End }

func (p page) problem(cause, fix string) error {
	return problem.At(problem.Pos{File: p.file.Name}, cause, fix)
}

// Read joins the files' pages, given in any order, into one export for each provider and kind.
func Read(files []File) ([]event.Export, error) {
	var pages []page
	for i := range files {
		read, err := readFile(&files[i])
		if errors.Is(err, errNoBuckets) || errors.Is(err, errDateRange) {
			return nil, problem.At(problem.Pos{File: files[i].Name}, err.Error(), waitOrCheck)
		} else if err != nil {
			return nil, problem.At(problem.Pos{File: files[i].Name}, "cannot be read as a usage or cost export: "+err.Error(),
				"give the JSON that Anthropic's or OpenAI's usage or cost API returned, unchanged")
		}
		pages = append(pages, read...)
	}
	// Pages without results come last, when it is known which exports they can belong to.
	slices.SortStableFunc(pages, func(a, b page) int { return cmp.Compare(b.kind, a.kind) })
	var groups [][]page
	for _, p := range pages {
		at := slices.IndexFunc(groups, p.belongsTo)
		switch {
		case at >= 0:
			groups[at] = append(groups[at], p)
		case p.kind != "":
			groups = append(groups, []page{p})
		default:
			return nil, p.problem("this page has no results, and continues no other page", waitOrCheck)
		}
	}
	var exports []event.Export
	for _, group := range groups {
		export, err := join(group)
		if err != nil {
			return nil, err
		}
		exports = append(exports, export)
	}
	return exports, nil
}

func (p page) belongsTo(group []page) bool {
	first := group[0]
	if p.provider != first.provider || p.kind != "" {
		return p.provider == first.provider && p.kind == first.kind
	}
	width := func(of page) time.Duration { return of.buckets[0].End.Sub(of.start()) }
	overlaps := func(other page) bool { return p.start().Before(other.end()) && other.start().Before(p.end()) }
	return width(p) == width(first) && !slices.ContainsFunc(group, overlaps)
}

func readFile(file *File) (pages []page, err error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(file.Text))
	for {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("it is not JSON: %w", err)
		}
		values := []jsontext.Value{value}
		if value.Kind() == '[' {
			values = nil
			if err := json.Unmarshal(value, &values); err != nil {
				return nil, err
			}
		}
		for _, value := range values {
			p, err := readPage(value)
			if err != nil {
				return nil, err
			}
			p.file = file
			if len(p.buckets) > 0 {
				slices.SortStableFunc(p.buckets, func(a, b event.Bucket) int { return a.Start.Compare(b.Start) })
				pages = append(pages, p)
			}
		}
	}
	if len(pages) == 0 {
		return nil, errNoBuckets
	}
	return pages, nil
}

// join needs a first page that has a kind.
func join(pages []page) (event.Export, error) {
	export := event.Export{Provider: pages[0].provider, Kind: pages[0].kind}
	slices.SortStableFunc(pages, func(a, b page) int { return a.start().Compare(b.start()) })
	for i, p := range pages {
		for j, bucket := range p.buckets {
			if last := len(export.Buckets) - 1; last >= 0 && bucket.Start.Before(export.Buckets[last].End) {
				other := p
				if j == 0 {
					other = pages[i-1]
				}
				return export, p.problem(fmt.Sprintf("the time from %s is also in %s, and would count twice", stamp(bucket.Start), other.file.Name),
					"give each page once, and all from one export")
			}
			export.Buckets = append(export.Buckets, bucket)
		}
		if p.hasMore && (i == len(pages)-1 || pages[i+1].start().After(p.end())) {
			return export, p.problem("a page is missing: has_more is true, and nothing follows from "+stamp(p.end()),
				"fetch it with this page's next_page as `page`, and give all the pages")
		}
		if !slices.Contains(export.Files, p.file.Hash) {
			export.Files = append(export.Files, p.file.Hash)
		}
	}
	return export, nil
}
