package meter

import (
	"net/http"
	"strconv"
)

// maxHeld bounds what is held back. The events that open a Responses stream repeat the instructions and tools.
const maxHeld = 4 << 20

// holding reports whether the client has been sent nothing yet, so that the try can still be repeated.
func (x *exchange) holding() bool { return !x.begun && x.meter.config.Limits.Retries > 0 }

// hold is write for a part that comes before the model has started.
func (x *exchange) hold(data []byte) {
	if x.holding() && len(x.held)+len(data) <= maxHeld {
		x.held = append(x.held, data...)
	} else {
		x.write(data)
	}
}

// write sends the client the next part of a reply at once, after the header and what was held if it is the first.
func (x *exchange) write(data []byte) {
	if !x.begun {
		x.begun = true
		x.meter.copyHeader(x.client.Header(), x.header)
		x.forbidRetry()
		x.client.WriteHeader(x.status)
		_, _ = x.client.Write(x.held)
		x.held = nil
	}
	_, _ = x.client.Write(data)
	_ = http.NewResponseController(x.client).Flush()
}

// writeWhole is write for all that is left of a reply.
func (x *exchange) writeWhole(data []byte) {
	if !x.begun {
		x.client.Header().Set("Content-Length", strconv.Itoa(len(x.held)+len(data)))
	}
	x.write(data)
}

// forbidRetry keeps the agent's own retries from multiplying the meter's.
func (x *exchange) forbidRetry() {
	if x.gaveUp {
		x.client.Header().Set("X-Should-Retry", "false")
	}
}
