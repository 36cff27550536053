package packet

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"paircheck/internal/analysis/review"
	"paircheck/internal/base/problem"
)

// SheetName is the score sheet in an exported folder.
const SheetName = "scores.csv"

const instructions = "Read each file in packets/ and write its score in " + SheetName + ". Leave a score empty to give it later.\n" +
	"A score cannot be changed once it is imported.\n\n" + review.Rubric + "\n" + Limits

// CheckFolder refuses a folder in which an export could overwrite somebody's scores.
func CheckFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.At(problem.Pos{File: folder}, "this is not an empty folder", "give --export a new folder")
	}
	return nil
}

// Export writes the packets in their shuffled order, so that the files' times tell nothing, and then the sheet.
func (p *Printer) Export(folder string, packets []*review.Packet) error {
	if err := os.MkdirAll(filepath.Join(folder, "packets"), 0o700); err != nil {
		return err
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644) }
	for _, packet := range packets {
		text, err := p.Text(packet)
		if err != nil {
			return err
		}
		if err := write(filepath.Join("packets", packet.ID+".txt"), text); err != nil {
			return err
		}
	}
	return errors.Join(write("README.txt", instructions), write(SheetName, Sheet(packets)))
}
