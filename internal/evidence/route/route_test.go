package route_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/route"
)

var (
	stages = []route.Stage{{Stage: "plan", Model: "big", Effort: "high"}, {Stage: "work", Model: "small"}}
	direct = route.Expected{Route: route.Route{Kind: "direct", ID: "r"}, Agent: "claude", Model: "m", Effort: "high"}
	preset = route.Expected{Route: route.Route{Kind: "preset", ID: "r", Stages: stages}, Agent: "claude", Model: "m", Effort: "high"}
)

const (
	request = `{"stage":"request","model":"m","effort":"high"}`
	plan    = `{"stage":"plan","model":"big","effort":"high"}`
	work    = `{"stage":"work","model":"small","effort":null}`
)

func binding(kind string, stages ...string) string {
	return fmt.Sprintf(`{"cell_id":"c","caller":"claude",`+
		`"requested_route_kind":%[1]q,"requested_route_id":"r","requested_model":"m","requested_effort":"high",`+
		`"effective_route_kind":%[1]q,"effective_route_id":"r","effective_model":"m","effective_effort":"high",`+
		`"effective_bindings":[%s]}`, kind, strings.Join(stages, ","))
}

func asEvent(binding string) string {
	return `{"type":"system","subtype":"iop_binding","binding":` + binding + `}`
}

func TestCheck(t *testing.T) {
	whole := binding("direct", request)
	for name, c := range map[string]struct {
		binding  string
		expected route.Expected
		want     label.Label
	}{
		"direct":            {whole, direct, route.Match},
		"new field":         {`{"news":1,` + whole[1:], direct, route.Match},
		"preset":            {binding("preset", plan, work), preset, route.Match},
		"long spelling":     {binding("execution_preset", plan, work), preset, route.Match},
		"other kind":        {binding("direct", plan, work), preset, "requested_route_kind"},
		"stage missing":     {binding("preset", plan), preset, "effective_bindings"},
		"stage added":       {binding("preset", plan, work, work), preset, "effective_bindings"},
		"stages swapped":    {binding("preset", work, plan), preset, "effective_bindings"},
		"stage incomplete":  {binding("preset", plan, `{"stage":"work","model":"small"}`), preset, "effective_bindings"},
		"stage on sibling":  {binding("direct", `{"stage":"request","model":"m-mini","effort":"high"}`), direct, "effective_bindings"},
		"empty cell":        {strings.Replace(whole, `"c"`, `""`, 1), direct, "cell_id"},
		"duplicate key":     {`{"caller":"claude",` + whole[1:], direct, route.Malformed},
		"duplicate, deeper": {binding("direct", `{"model":"m",`+request[1:]), direct, route.Malformed},
		"not JSON":          {"yes", direct, route.Malformed},
		"null":              {"null", direct, route.Malformed},
	} {
		for _, text := range []string{c.binding, asEvent(c.binding)} {
			if got := route.Check([]byte(text), c.expected); got != c.want {
				t.Errorf("%s: got %q, want %q for %s", name, got, c.want, text)
			}
		}
	}
}

func TestEveryFieldMustBeThereAndMatch(t *testing.T) {
	for field := range strings.FieldsSeq(`cell_id caller requested_route_kind requested_route_id requested_model requested_effort
		effective_route_kind effective_route_id effective_model effective_effort effective_bindings`) {
		whole := binding("direct", request)
		missing, _ := sjson.Delete(whole, field)
		null, _ := sjson.SetRaw(whole, field, "null")
		number, _ := sjson.Set(whole, field, 1)
		flawed := []string{missing, null, number}
		if other, _ := sjson.Set(whole, field, "other"); field != "cell_id" {
			flawed = append(flawed, other)
		}
		for _, text := range flawed {
			if got := route.Check([]byte(text), direct); got != label.Label(field) {
				t.Errorf("got %q, want %q for %s", got, field, text)
			}
		}
	}
}

func TestFromLine(t *testing.T) {
	for line, want := range map[string]bool{
		asEvent("{}"):                                 true,
		asEvent(`{"a":1,"a":2}`):                      true,
		`{"type":"system","subtype":"iop_binding"}`:   true,
		`{"type":"user","subtype":"iop_binding"}`:     false,
		`{"type":"user","x":` + asEvent("{}") + `}`:   false,
		`{"type":"system","subtype":"init"}`:          false,
		`{"type":"system","subtype":"iop_binding","b`: false,
	} {
		buffer := []byte(line + "\n")
		got, ok := route.FromLine(buffer)
		clear(buffer)
		if ok != want || ok && string(got) != line {
			t.Errorf("%s: got %q, %v", line, got, ok)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		route route.Route
		want  string
	}{
		{direct.Route, "<nil>"},
		{route.Route{Kind: "execution_preset", ID: "r", Stages: stages, Header: "X-Binding"}, "<nil>"},
		{route.Route{Kind: "auto", ID: "r"}, "direct or preset"},
		{route.Route{Kind: "direct"}, "no id"},
		{route.Route{Kind: "preset", ID: "r"}, "no stages"},
		{route.Route{Kind: "direct", ID: "r", Stages: stages}, "one stage"},
		{route.Route{Kind: "direct", ID: "r", Header: "X: y"}, "not a header name"},
		{route.Route{Kind: "preset", ID: "r", Stages: []route.Stage{{Stage: "plan"}}}, "incomplete"},
		{route.Route{Kind: "preset", ID: "r", Stages: []route.Stage{stages[0], stages[0]}}, "twice"},
	} {
		if got := fmt.Sprint(c.route.Validate()); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.route, got, c.want)
		}
	}
}
