package attempt

import (
	"io"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/redact"
)

// storeText is the one way by which free text becomes evidence: scrubbed, or in a redacted run not at all.
func (a *attempt) storeText(content io.Reader) (digest.Hash, error) {
	if content == nil || a.Redacted {
		return "", nil
	}
	return a.sink.Store(a.scrubber.Reader(content))
}

func (a *attempt) keepText(content io.Reader) digest.Hash { return a.kept(a.storeText(content)) }

// keepTranscript keeps a redacted run's transcript as its structure.
func (a *attempt) keepTranscript(content io.Reader) digest.Hash {
	if content != nil && a.Redacted {
		return a.kept(a.sink.Store(redact.Structure(content)))
	}
	return a.keepText(content)
}

func (a *attempt) kept(hash digest.Hash, err error) digest.Hash {
	a.fail(err)
	if err != nil {
		return ""
	}
	return hash
}
