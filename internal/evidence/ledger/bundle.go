package ledger

import (
	"errors"
	"strings"

	"paircheck/internal/base/digest"
)

const (
	schemaFamily = "paircheck.bundle."
	bundleSchema = schemaFamily + "v1"

	indexFile  = "bundle.json"
	eventsFile = "events.txt"
	reportFile = "report.json"
)

// The limits on what is read. Blobs are streamed, and so are bound only by maxExpanded.
const (
	maxDocument = 256 << 20
	maxEvent    = 4 << 20
	maxEntries  = 1_000_000
)

// maxExpanded is the most that a file of this size may hold, so the work of reading follows from its size.
func maxExpanded(size int64) int64 { return 16<<20 + 100*size }

// ErrNotBundle says that a file does not even begin as a bundle does.
var ErrNotBundle = errors.New("it is not a paircheck bundle")

// Section is a kind of content that is named by its hash.
type Section string

// The sections, named as in a run folder.
const (
	Evidence Section = "blobs"
	Inputs   Section = "inputs"
)

// Ref names a blob.
type Ref struct {
	Section Section
	Hash    digest.Hash
}

func (r Ref) String() string { return string(r.Section) + "/" + string(r.Hash) }

func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r *Ref) UnmarshalText(text []byte) error {
	section, hash, _ := strings.Cut(string(text), "/")
	*r = (Ref{Section(section), digest.Hash(hash)})
	if !r.Hash.Valid() || r.Section != Evidence && r.Section != Inputs {
		return errors.New("it is not the name of a blob")
	}
	return nil
}

// index is the first entry.
type index struct {
	Schema   string `json:"schema"`
	WithText bool   `json:"with_text"`
	// Files is in the archive's order: the manifest, the events, the report, and then blobs by name.
	Files    []file `json:"files"`
	Withheld []Ref  `json:"withheld"`
}

type file struct {
	Name   string      `json:"name"`
	Size   int64       `json:"size"`
	SHA256 digest.Hash `json:"sha256"`
}
