package wire

import (
	"slices"
	"testing"
)

func TestChatTextKeepsCallsApart(t *testing.T) {
	var chat ChatText
	for _, calls := range []string{
		`{"index":0,"function":{"name":"a","arguments":""}}`,
		`{"index":1,"function":{"name":"b","arguments":{"y":2}}}`,
		`{"index":0,"function":{"name":null,"arguments":"{\"x\":"}}`,
		`{"index":0,"function":{"arguments":"1}"}}`,
		`{"function":{"name":"c","arguments":"{}"}}`,
	} {
		if err := chat.Take([]byte(`{"choices":[{"delta":{"content":null,"reasoning":null,"tool_calls":[` + calls + `]}}],"usage":null}`)); err != nil {
			t.Fatal(err)
		}
	}
	if want := []ChatCall{{"a", `{"x":1}`, 0}, {"b", `{"y":2}`, 1}, {"c", "{}", 0}}; !slices.Equal(chat.Calls, want) || chat.Cached.Known() {
		t.Errorf("%+v", chat)
	}
	for _, bad := range []string{`{"error":{"message":"out of memory"}}`, `<html>`} {
		if chat.Take([]byte(bad)) == nil {
			t.Errorf("%s is taken for a reply", bad)
		}
	}
}
