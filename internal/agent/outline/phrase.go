package outline

import (
	"bytes"
	"hash/fnv"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/lazy"
	"paircheck/internal/evidence/part"
	"paircheck/internal/provider/wire"
)

// phraseWords is long enough that another text seldom has the same phrase by chance.
const phraseWords = 4

// moment is a date or a time of day, which would make tomorrow's request another one.
var moment = lazy.Regexp(`\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|\d\d:\d\d`)

// Phrases returns every run of a few words in a request, and each of its parameters, with the part that it belongs to.
// An edit of one word therefore changes some phrases and leaves the rest. The task's prompt is left out.
func Phrases(header http.Header, request wire.Request, place Place, prompt string) []part.Phrase {
	var all phrases
	namer := Namer{Place: place}
	for _, item := range request.Items() {
		switch {
		case item.Kind == wire.Definition:
			all.addDefinition(namer.Name(Cut(nil, item)[0]).Path, item)
		case item.Kind == wire.Text && item.Role != wire.ModelRole && item.Value.Is('"'):
			all.last = part.Path{}
			whole := item.Value.Text()
			// Stored manifests hold phrases that run on from the builtin agent's prompt into its instruction files.
			runsOn := strings.HasPrefix(whole, builtinWithShell) || strings.HasPrefix(whole, builtinWithoutShell)
			cutText(item.Role, whole, func(piece Piece, text string) {
				path := namer.Name(piece).Path
				if runsOn && all.last != (part.Path{}) {
					all.last = part.Of(path.Kind, path.Name)
				}
				if asked := strings.TrimSpace(prompt); asked != "" && path.Kind == part.Prompt {
					text = strings.ReplaceAll(text, asked, "\n")
				}
				all.add(path, text)
			})
		}
	}
	for name, value := range request.Said() {
		if !wire.IsPromptMember(name) {
			all.addParameter(name, string(wire.Canonical(value)))
		}
	}
	all.addParameter("caching", string(request.Caching()))
	for beta := range strings.SplitSeq(strings.Join(header.Values("Anthropic-Beta"), ","), ",") {
		all.addParameter("betas", strings.TrimSpace(beta))
	}
	return all.found
}

type phrases struct {
	found []part.Phrase
	// window holds the latest words of the part last.
	window []string
	last   part.Path
}

func (p *phrases) add(path part.Path, text string) {
	path.Detail = "" // so that moving a section changes the phrase at its start
	if path != p.last {
		p.window, p.last = nil, path
	}
	for word := range strings.FieldsSeq(text) {
		if strings.ContainsAny(word, "0123456789") && moment().MatchString(word) {
			continue
		}
		p.window = append(p.window[max(0, len(p.window)+1-phraseWords):], word)
		p.found = append(p.found, part.Phrase{Hash: hashOf(p.window...), Path: path, Whole: len(p.window) == phraseWords})
	}
}

// addDefinition goes by each string alone, since a proxy may write the same JSON in another order.
func (p *phrases) addDefinition(path part.Path, tool wire.Item) {
	decoder := jsontext.NewDecoder(bytes.NewReader(tool.Value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' {
			p.last = part.Path{}
			p.add(path, tool.Tool+"\x00"+token.String())
		}
	}
}

func (p *phrases) addParameter(name, value string) {
	if value != "" {
		p.found = append(p.found, part.Phrase{Hash: hashOf(name, value), Path: part.Of(part.Parameters, shorten(name, longestName)), Whole: true})
	}
}

// hashOf is stored in manifests, so it must never change.
func hashOf(words ...string) uint64 {
	hash := fnv.New64a()
	for _, word := range words {
		_, _ = hash.Write(append([]byte(word), 0))
	}
	return hash.Sum64()
}
