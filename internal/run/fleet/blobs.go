package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/files/blob"
)

// Blobs travel in parts, so that neither memory nor a statement's time grows with their size.
const (
	partSize   = 256 << 10
	batchBytes = 4 * partSize
	batchRows  = 100
)

const foreignKeyViolation = "23503"

// upload stores blobs, several parts to a round trip.
type upload struct {
	db      *Database
	run     label.Label
	isInput bool

	pending []part
	size    int
	buffer  bytes.Buffer
}

type part struct {
	Hash   digest.Hash
	Number int
	Data   []byte
}

func (u *upload) add(ctx context.Context, hash digest.Hash, content io.Reader) error {
	for number := 0; ; number++ {
		u.buffer.Reset()
		size, err := u.buffer.ReadFrom(io.LimitReader(content, partSize))
		if err != nil {
			return err
		}
		u.pending = append(u.pending, part{hash, number, append([]byte{}, u.buffer.Bytes()...)})
		u.size += int(size)
		if u.size >= batchBytes || len(u.pending) >= batchRows {
			err = u.flush(ctx)
		}
		if err != nil || size < partSize {
			return err
		}
	}
}

func (u *upload) flush(ctx context.Context) error {
	parts := u.pending
	u.pending, u.size = nil, 0
	err := u.db.retry(ctx, func(ctx context.Context) error {
		var batch pgx.Batch
		for _, p := range parts {
			batch.Queue(`INSERT INTO paircheck.blobs (run, hash, part, input, data) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`, u.run, p.Hash, p.Number, u.isInput, p.Data)
		}
		return u.db.pool.SendBatch(ctx, &batch).Close()
	})
	if refusal, answered := errors.AsType[*pgconn.PgError](err); answered && refusal.Code == foreignKeyViolation && !u.isInput {
		return errGivenUp // the run has finished, and left the database
	}
	return err
}

// download hands a blob to keep, which returns the hash of what it read, and checks that.
func (d *Database) download(ctx context.Context, run label.Label, hash digest.Hash, keep func(io.Reader) (digest.Hash, error)) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(d.copyParts(ctx, run, hash, writer)) }()
	found, err := keep(reader)
	if err != nil {
		return err
	}
	return checkHash(found, hash)
}

func (d *Database) copyParts(ctx context.Context, run label.Label, hash digest.Hash, to io.Writer) error {
	for number := 0; ; number++ {
		parts, err := fetch[part](ctx, d, `SELECT hash, part, data FROM paircheck.blobs WHERE run = $1 AND hash = $2 AND part = $3`, run, hash, number)
		if err != nil {
			return err
		}
		if len(parts) == 0 {
			return fmt.Errorf("the fleet's database lacks blob %s", hash)
		}
		if _, err := to.Write(parts[0].Data); err != nil || len(parts[0].Data) < partSize {
			return err
		}
	}
}

func checkHash(found, want digest.Hash) error {
	if found != want {
		return fmt.Errorf("blob %s in the fleet's database does not match its hash", want)
	}
	return nil
}

// downloadInputs copies all of a run's inputs to a store.
func (d *Database) downloadInputs(ctx context.Context, run label.Label, store blob.Store) error {
	for after := digest.Hash(""); ; {
		firsts, err := fetch[part](ctx, d, `SELECT hash, part, data FROM paircheck.blobs WHERE run = $1 AND input AND part = 0 AND hash > $2 ORDER BY hash LIMIT $3`, run, after, batchRows)
		if err != nil || len(firsts) == 0 {
			return err
		}
		var small blob.Batch
		for _, first := range firsts {
			after = first.Hash
			if len(first.Data) < partSize {
				err = checkHash(small.AddBytes(first.Data), first.Hash)
			} else {
				err = d.download(ctx, run, first.Hash, store.Put)
			}
			if err != nil {
				return err
			}
		}
		if err := small.Save(store); err != nil {
			return err
		}
	}
}
