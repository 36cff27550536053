package inspect

import (
	"crypto/sha256"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"paircheck/internal/base/clip"
	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// Part names one of an attempt's texts.
type Part string

const (
	Failure       Part = "error"
	ProviderError Part = "provider-error"
	Diff          Part = "diff"
	Checker       Part = "checker"
	Stderr        Part = "stderr"
	Transcript    Part = "transcript"
)

func Parts() []string {
	return []string{string(Diff), string(Checker), string(Transcript), string(Stderr), string(Failure), string(ProviderError)}
}

var titles = map[Part]string{
	Failure: "What went wrong", ProviderError: "The provider's last error", Diff: "Diff", Checker: "Checker output",
	Stderr: "The agent's standard error", Transcript: "Transcript",
}

func (p Part) Title() string { return titles[p] }

// endMatters holds for logs, which say at their end what failed.
func (p Part) endMatters() bool { return p == Checker || p == Stderr }

// State says whether a text can be shown.
type State string

const (
	Held       State = "held"
	Unrecorded State = "unrecorded"
	Redacted   State = "redacted"
	Withheld   State = "withheld"
	Damaged    State = "damaged"
)

var meanings = map[State]string{
	Unrecorded: "None was recorded.",
	Redacted:   "Not kept: the study has `transcripts: redacted`.",
	Withheld:   "Withheld: this copy of the run does not hold it. A bundle has texts only if exported with --with-text.",
	Damaged:    "Damaged: it no longer matches its hash. Run `paircheck verify`.",
}

// Meaning says in a sentence why a text cannot be shown.
func (s State) Meaning() string { return meanings[s] }

// Text is one of an attempt's texts, or as much of it as was asked for.
type Text struct {
	Part  Part        `json:"part"`
	State State       `json:"state"`
	Hash  digest.Hash `json:"sha256,omitzero"`
	// Bytes is the size of a held text, of which Excerpt lacks Omitted.
	Bytes   int64  `json:"bytes"`
	Omitted int64  `json:"omitted_bytes"`
	Excerpt string `json:"text"`
}

// textsOf always lists the diff, the checker's output and the transcript, so that their absence is explained.
func (s *Source) textsOf(attempt *history.Attempt) (texts []Text) {
	absent := Unrecorded
	if s.Run.Manifest.Transcripts != manifest.Full {
		absent = Redacted
	}
	add := func(part Part, hash digest.Hash, always bool) {
		if hash != "" && (always || hash != digest.Of(nil)) {
			texts = append(texts, Text{Part: part, State: Withheld, Hash: hash})
		} else if always {
			texts = append(texts, Text{Part: part, State: absent})
		}
	}
	var providerError digest.Hash
	for _, exchange := range attempt.Exchanges {
		if exchange.Reply != nil && exchange.Reply.Error != "" {
			providerError = exchange.Reply.Error
		}
	}
	receipt := attempt.Receipt
	add(Failure, receipt.Error, false)
	add(ProviderError, providerError, false)
	add(Diff, receipt.Diff, true)
	if receipt.Check != nil {
		add(Checker, receipt.Check.Output, true)
	}
	add(Stderr, receipt.Stderr, false)
	add(Transcript, receipt.Transcript, true)
	return texts
}

// Load fills in the cells' calls, and their texts, each cut to limit bytes.
func (s *Source) Load(cells []Cell, limit int) error {
	if err := s.loadCalls(cells); err != nil {
		return err
	}
	users, wanted := map[digest.Hash][]*Text{}, map[digest.Hash]bool{}
	for _, c := range cells {
		for _, attempt := range c.History {
			for i, text := range attempt.Texts {
				if text.Hash != "" {
					users[text.Hash], wanted[text.Hash] = append(users[text.Hash], &attempt.Texts[i]), true
				}
			}
		}
	}
	return s.blobs(wanted, func(hash digest.Hash, content io.Reader) error {
		kept, state := clip.Writer{Limit: limit + 1}, sha256.New()
		size, err := io.Copy(io.MultiWriter(&kept, state), content)
		for _, text := range users[hash] {
			if digest.Sum(state) != hash {
				text.State = Damaged
				continue
			}
			end, tail := kept.Ends()
			if text.Part.endMatters() {
				end = tail
			}
			text.State, text.Bytes, text.Excerpt = Held, size, string(end)
			*text = text.Cut(limit)
		}
		return err
	})
}

// Copy streams the whole of a text.
func (s *Source) Copy(w io.Writer, text Text) error {
	found := text.State
	err := s.blobs(map[digest.Hash]bool{text.Hash: true}, func(hash digest.Hash, content io.Reader) error {
		state := sha256.New()
		_, err := io.Copy(io.MultiWriter(w, state), content)
		found = Held
		if digest.Sum(state) != hash {
			found = Damaged
		}
		return err
	})
	if err == nil && found != Held {
		return errors.New(text.Part.Title() + ": " + found.Meaning())
	}
	return err
}

// Cut shortens a text to limit bytes: at a line's end if one is near, and never inside a character.
func (t Text) Cut(limit int) Text {
	text := t.Excerpt
	switch {
	case len(text) <= limit:
	case t.Part.endMatters():
		start := len(text) - limit
		if line := strings.IndexByte(text[start-1:], '\n'); line >= 0 && line <= limit/2 {
			start += line
		}
		for start < len(text) && !utf8.RuneStart(text[start]) {
			start++
		}
		t.Excerpt = text[start:]
	default:
		end := limit
		if line := strings.LastIndexByte(text[:end], '\n'); line >= limit/2 {
			end = line + 1
		}
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		t.Excerpt = text[:end]
	}
	t.Omitted = t.Bytes - int64(len(t.Excerpt))
	return t
}
