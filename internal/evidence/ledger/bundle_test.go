package ledger

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/files/blob"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// written returns a bundle of two events and one blob.
func written(t testing.TB, text []byte) []byte {
	stored := []byte(`{"schema":"paircheck.manifest.v1","analysis":{"metric":"usd","scope":"tasks"},"arms":[{}],"tasks":[{"specs":[{}]}]}`)
	store := blob.Store{Dir: t.TempDir()}
	hash, err := store.Put(bytes.NewReader(text))
	must(t, err)
	contents := BundleContents{Manifest: stored, Report: []byte("{}"), Held: []Ref{{Evidence, hash}}, Stores: map[Section]blob.Store{Evidence: store}}
	run := &history.Run{ManifestHash: digest.Of(stored)}
	for _, e := range []event.Event{{Frozen: &event.Frozen{Manifest: run.ManifestHash}}, {Seal: &event.Seal{}}} {
		record, err := history.NextRecord(run, e)
		must(t, err, record.ApplyTo(run))
		contents.Events = append(contents.Events, record)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "bundle"))
	must(t, err, WriteBundle(file, contents), file.Close())
	data, err := os.ReadFile(file.Name())
	must(t, err)
	return data
}

func read(data []byte) (*Bundle, error) {
	return readBundle(bytes.NewReader(data), int64(len(data)), Visitor{})
}

func zipped(data []byte, level int) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, level)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.Bytes()
}

func unzipped(data []byte) []byte {
	reader, _ := gzip.NewReader(bytes.NewReader(data))
	plain, _ := io.ReadAll(reader)
	return plain
}

type member struct {
	tar.Header
	text string
}

func members(plain []byte) (all []member) {
	for archive := tar.NewReader(bytes.NewReader(plain)); ; {
		header, err := archive.Next()
		if err != nil {
			return all
		}
		text, _ := io.ReadAll(archive)
		all = append(all, member{*header, string(text)})
	}
}

func tarred(all []member) []byte {
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	for _, m := range all {
		m.Size = int64(len(m.text))
		_ = archive.WriteHeader(&m.Header)
		_, _ = io.WriteString(archive, m.text)
	}
	_ = archive.Close()
	return plain.Bytes()
}

func TestHostileArchivesAreRefused(t *testing.T) {
	sound := written(t, []byte("transcript"))
	edit := func(change func(m []member) []member) []byte {
		return zipped(tarred(change(members(unzipped(sound)))), gzip.BestSpeed)
	}
	list := func(from, to string) []byte {
		return edit(func(m []member) []member { m[0].text = strings.Replace(m[0].text, from, to, 1); return m })
	}
	link := func(kind byte) []byte {
		return edit(func(m []member) []member { m[4].Typeflag, m[4].Linkname, m[4].text = kind, "elsewhere", ""; return m })
	}
	if _, err := read(edit(slices.Clone)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"text":            {[]byte("task,arm"), "not a paircheck bundle"},
		"another archive": {edit(func(m []member) []member { return m[1:] }), "not a paircheck bundle"},
		"newer":           {list("bundle.v1", "bundle.v2"), "a newer paircheck"},
		"listed escape":   {list("blobs/", "../"), "not the name of a blob"},
		"escape":          {edit(func(m []member) []member { m[4].Name = "../up"; return m }), `holds "../up" where`},
		"symbolic link":   {link(tar.TypeSymlink), "not a plain file"},
		"hard link":       {link(tar.TypeLink), "not a plain file"},
		"extension": {edit(func(m []member) []member {
			m[4].Format, m[4].PAXRecords = tar.FormatPAX, map[string]string{"comment": "x"}
			return m
		}), "not a plain file"},
		"duplicate":       {edit(func(m []member) []member { return append(m, m[1]) }), "does not list"},
		"missing":         {edit(func(m []member) []member { return m[:4] }), "is missing"},
		"changed":         {edit(func(m []member) []member { m[4].text = "TRANSCRIPT"; return m }), "does not match its hash"},
		"listed bomb":     {list(`"size": 10,`, `"size": 99999999999,`), "expands to more"},
		"unlisted bomb":   {edit(func(m []member) []member { m[4].text = strings.Repeat("0", 1<<20); return m }), "is listed with 10"},
		"trailing inside": {zipped(append(unzipped(sound), 0), gzip.BestSpeed), "other data follows"},
		"trailing":        {append(slices.Clone(sound), 0), "other data follows"},
		"second stream":   {slices.Concat(sound, sound), "other data follows"},
		"plain, trailing": {append(unzipped(sound), 0), "other data follows"},
		"plain, cut":      {unzipped(sound)[:len(unzipped(sound))-2*block], "damaged at its end"},
		"plain, changed":  {bytes.Replace(unzipped(sound), []byte("transcript"), []byte("TRANSCRIPT"), 1), "does not match its hash"},
		"plain bomb":      {unzipped(list(`"size": 10,`, `"size": 99999999999,`)), "expands to more"},
		"cut":             {sound[:len(sound)-4], "damaged at its end"},
	} {
		if _, err := read(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAFloodOfOutputIsWrittenAsNoBomb(t *testing.T) {
	data := written(t, make([]byte, 24<<20))
	if _, err := read(data); err != nil {
		t.Error(err)
	}
	if _, err := read(zipped(unzipped(data), gzip.BestSpeed)); !errors.Is(err, errBomb) {
		t.Errorf("packed tightly: got %v", err)
	}
}

// FuzzRead takes each input as a file, and as the tar inside one, since few mutations get past a checksum.
// Only the list can be changed without harm: everything else is tied to it by hash.
func FuzzRead(f *testing.F) {
	sound := written(f, []byte("transcript"))
	f.Add(sound)
	f.Add(unzipped(sound))
	want, err := read(sound)
	must(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, zipped(data, gzip.NoCompression)} {
			seen := map[Ref]digest.Hash{}
			got, err := readBundle(bytes.NewReader(file), int64(len(file)), Visitor{Blob: func(_ *history.Run, ref Ref, content io.Reader) error {
				text, err := io.ReadAll(content)
				seen[ref] = digest.Of(text)
				return err
			}})
			if err != nil {
				continue
			}
			if got.Run.Head != want.Run.Head || !bytes.Equal(got.Report, want.Report) {
				t.Errorf("another run was accepted: %+v", got)
			}
			for _, ref := range got.Held {
				if seen[ref] != ref.Hash {
					t.Errorf("%s was accepted with other content", ref)
				}
			}
		}
	})
}
