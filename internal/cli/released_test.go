package cli

import (
	"encoding"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/analysis/direct"
	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/reconcile"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/interop/contextguard"
	"paircheck/internal/provider/gate"
	"paircheck/internal/provider/gate/judge"
	"paircheck/internal/report"
	"paircheck/internal/report/board"
	"paircheck/internal/report/inspect"
	"paircheck/internal/report/spending"
	"paircheck/internal/report/verify"
	"paircheck/internal/run/check"
	"paircheck/internal/run/compare"
	"paircheck/internal/run/mine"
	"paircheck/internal/study"
	"paircheck/test/testenv"
)

// releasedFile lists what any release has offered, one item a line. A line is never taken out.
// Exit statuses, and the JSON that has no type below, are held by the scripts in e2e's testdata/release.
const releasedFile = "testdata/released.txt"

var release = flag.Bool("release", false, "add what is offered now to "+releasedFile)

// documents names each JSON document that paircheck writes, and each list of codes that is in none of them by type.
var documents = map[string]reflect.Type{
	"report":    reflect.TypeFor[report.Report](),
	"verify":    reflect.TypeFor[verify.Result](),
	"show":      reflect.TypeFor[inspect.Cell](),
	"check":     reflect.TypeFor[check.Report](),
	"plan":      reflect.TypeFor[forecast.Forecast](),
	"estimate":  reflect.TypeFor[direct.Estimate](),
	"profile":   reflect.TypeFor[spending.Document](),
	"compare":   reflect.TypeFor[compare.Result](),
	"mined":     reflect.TypeFor[mine.Outcome](),
	"reconcile": reflect.TypeFor[reconcile.Result](),
	"board":     reflect.TypeFor[board.Board](),
	"gate":      reflect.TypeFor[judge.Result](),
	"bench":     reflect.TypeFor[contextguard.Summary](),
	"manifest":  reflect.TypeFor[manifest.Manifest](),
	"event":     reflect.TypeFor[event.Event](),
	"recipe":    reflect.TypeFor[agent.Recipe](),
	"flaw":      reflect.TypeFor[check.Flaw](),
	"require":   reflect.TypeFor[report.Requirement](),
}

// sharedCodes names the lists that many fields share, so that each is listed once.
var sharedCodes = map[reflect.Type]string{reflect.TypeFor[cell.Reason](): "reason", reflect.TypeFor[label.Label](): "label"}

func TestAllThatWasReleasedIsStillOffered(t *testing.T) {
	text, err := os.ReadFile(releasedFile)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.Split(strings.TrimSpace(string(text)), "\n")
	offered := &offer{constants: map[string][]string{}}
	offered.readSource(t)
	for _, format := range formats() {
		offered.add("choice paircheck report --format %s", format)
	}
	for _, format := range gate.Formats() {
		offered.add("choice paircheck gate --format %s", format)
	}
	offered.command(rootCommand())
	offered.keys("study.yaml ", gjson.Parse(study.StudySchema), gjson.Parse(study.StudySchema))
	offered.keys("task.yaml ", gjson.Parse(study.TaskSchema), gjson.Parse(study.TaskSchema))
	for name, document := range documents {
		offered.fields(name+" ", document)
	}
	slices.Sort(offered.items)
	for _, item := range released {
		if _, found := slices.BinarySearch(offered.items, item); !found {
			t.Errorf("released, and now gone: %s", item)
		}
	}
	if *release {
		all := slices.Compact(slices.Sorted(slices.Values(append(offered.items, released...))))
		if err := os.WriteFile(releasedFile, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// offer gathers what this build offers.
type offer struct {
	items []string
	// constants holds the values that the source declares for a string type, by the type's name with its package's.
	constants map[string][]string
}

func (o *offer) add(format string, args ...any) {
	o.items = append(o.items, fmt.Sprintf(format, args...))
}

func (o *offer) command(command *cobra.Command) {
	path := command.CommandPath()
	o.add("command %s", path)
	command.InitDefaultVersionFlag()
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		o.add("flag %s --%s %s", path, flag.Name, flag.Value.Type())
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			o.add("default %s --%s %s", path, flag.Name, flag.DefValue)
		}
		if flag.Shorthand != "" {
			o.add("flag %s -%s is --%s", path, flag.Shorthand, flag.Name)
		}
	})
	for _, below := range command.Commands() {
		o.command(below)
	}
}

// keys adds the keys and choices below a node of a JSON Schema.
func (o *offer) keys(path string, node, root gjson.Result) {
	if name, isReference := strings.CutPrefix(node.Get("$ref").Str, "#/$defs/"); isReference {
		o.keys(path, root.Get("$defs."+name), root)
	}
	for name, property := range node.Get("properties").Map() {
		o.add("key %s.%s", path, name)
		o.keys(path+"."+name, property, root)
	}
	for _, choice := range append(node.Get("enum").Array(), node.Get("const").Array()...) {
		o.add("choice %s = %s", path, choice.Raw)
	}
	for _, other := range slices.Concat(node.Get("anyOf").Array(), node.Get("oneOf").Array(), node.Get("allOf").Array()) {
		o.keys(path, other, root)
	}
	for member, step := range map[string]string{"items": "[]", "additionalProperties": ".*"} {
		if inner := node.Get(member); inner.IsObject() {
			o.keys(path+step, inner, root)
		}
	}
}

// fields adds the JSON fields of a type, and the codes of each that has a string type of its own.
func (o *offer) fields(path string, of reflect.Type) {
	isOptional := of.PkgPath() == reflect.TypeFor[opt.Value[int]]().PkgPath()
	switch kind := of.Kind(); {
	case isOptional:
		o.fields(path, of.Field(0).Type)
	case kind == reflect.Pointer:
		o.fields(path, of.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		o.fields(path+"[]", of.Elem())
	case kind == reflect.Map:
		o.fields(path+".(key)", of.Key())
		o.fields(path+".*", of.Elem())
	case sharedCodes[of] != "":
		o.codes(sharedCodes[of], of)
	case kind == reflect.String && of != reflect.TypeFor[digest.Hash]():
		o.codes(path, of)
	case kind == reflect.Struct && !of.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		for field := range of.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case name == "" && field.Anonymous:
				o.fields(path, field.Type)
			case name != "-" && name != "":
				o.add("field %s.%s", path, name)
				o.fields(path+"."+name, field.Type)
			}
		}
	}
}

func (o *offer) codes(path string, of reflect.Type) {
	for _, value := range o.constants[of.String()] {
		o.add("code %s = %s", strings.TrimSpace(path), value)
	}
}

var variableName = regexp.MustCompile(`^"PAIRCHECK_[A-Z_]+"$`)

// readSource finds the constants and the environment variables, which reflection does not see.
func (o *offer) readSource(t *testing.T) {
	err := filepath.WalkDir(filepath.Join(testenv.Root(), "internal"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, isLiteral := node.(*ast.BasicLit); isLiteral && variableName.MatchString(literal.Value) {
				o.add("variable %s", literal.Value)
			}
			spec, isValue := node.(*ast.ValueSpec)
			if !isValue || spec.Type == nil {
				continue
			}
			name := types.ExprString(spec.Type)
			if !strings.Contains(name, ".") {
				name = file.Name.Name + "." + name
			}
			for _, value := range spec.Values {
				if literal, isLiteral := value.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
					o.constants[name] = append(o.constants[name], literal.Value)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
