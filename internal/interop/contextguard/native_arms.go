package contextguard

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/study"
)

// addArm turns the flags that paircheck sets itself into the arm keys that do the same.
func (t *Translation) addArm(variant Variant) error {
	arm, servers := study.ArmForm{Name: NativeName(variant.Name), Env: map[string]string{}}, map[string]jsontext.Value{}
	for rest := variant.ExtraArgs; len(rest) > 0; {
		word := rest[0]
		rest = rest[1:]
		switch flag, value, joined := strings.Cut(word, "="); flag {
		case "--bare":
			arm.Bare = true
		case "--include-hook-events", "--no-session-persistence":
		case "--settings", "--mcp-config", "--add-dir":
			var values []string
			if joined {
				values = []string{value}
			}
			for !joined && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
				values, rest = append(values, rest[0]), rest[1:]
			}
			if flag == "--add-dir" {
				t.addFolders(&arm, values)
			} else if err := t.readConfig(&arm, servers, flag, values); err != nil {
				return problem.New(fmt.Sprintf("variant %s: %s %v", variant.Name, flag, err), "give a JSON object, or a file's path from the project's root")
			}
		default:
			if !namesPath(flag) || !joined && len(rest) == 0 {
				arm.Args = append(arm.Args, word)
				continue
			}
			if !joined {
				value, rest = rest[0], rest[1:]
			}
			// Unmounted, a plugin would be passed over, and the variant would be measured without its change.
			file := paths.From(t.options.ProjectRoot, value)
			arm.Args, arm.Mounts = append(arm.Args, flag, file), append(arm.Mounts, file)
		}
	}
	if len(servers) > 0 {
		t.setServers(&arm, servers)
	}
	if m := variant.Measurement; m != nil {
		t.setSettings(&arm, m.Settings)
		arm.Args = append([]string{"--setting-sources=" + strings.Join(m.SettingSources, ",")}, arm.Args...)
		arm.Expect.Hooks = m.RequiredEvents
	}
	t.setEnv(&arm, variant.Measurement)
	t.Arms = append(t.Arms, arm)
	return nil
}

// addFolders shows the agent the folders of --add-dir, which the sandbox would hide. One in the project means its copy.
func (t *Translation) addFolders(arm *study.ArmForm, folders []string) {
	for _, folder := range folders {
		folder = paths.Real(paths.From(t.options.ProjectRoot, folder))
		if inside, _ := filepath.Rel(t.options.ProjectRoot, folder); filepath.IsLocal(inside) {
			folder = inside
		} else if !paths.WithinAny(folder, []string{"/usr", "/etc"}) && folder != "/tmp" {
			arm.Mounts = append(arm.Mounts, folder)
		}
		arm.Args = append(arm.Args, "--add-dir="+folder)
	}
}

func (t *Translation) readConfig(arm *study.ArmForm, servers map[string]jsontext.Value, flag string, values []string) (err error) {
	if len(values) == 0 {
		return errors.New("has no value")
	}
	for _, value := range values {
		data := []byte(value)
		if !strings.HasPrefix(strings.TrimSpace(value), "{") {
			data, err = readJSON(paths.From(t.options.ProjectRoot, value))
			if err != nil {
				return fmt.Errorf("cannot be read: %w", err)
			}
		}
		if syntax := FindSyntaxError(data); syntax != nil {
			return fmt.Errorf("is not valid JSON: %w", syntax)
		}
		var config struct {
			Servers map[string]jsontext.Value `json:"mcpServers"`
		}
		if err := json.Unmarshal(data, &config); err != nil {
			return fmt.Errorf("cannot be read: %w", err)
		}
		if flag == "--settings" {
			t.setSettings(arm, data)
		} else {
			maps.Copy(servers, config.Servers)
		}
	}
	return nil
}

func (t *Translation) setSettings(arm *study.ArmForm, settings []byte) {
	// Each task names its model, which overrides this one, and the engine refuses a model in the settings.
	settings, _ = sjson.DeleteBytes(settings, "model") // only a bad path is an error
	arm.Settings = path.Join("arms", arm.Name, "settings.json")
	t.Files[arm.Settings] = TranslatedFile{Data: settings}
	for _, command := range gjson.GetBytes(settings, `hooks.@values.@flatten.#.hooks|@flatten|#.command`).Array() {
		words, _ := shellquote.Split(command.String())
		for _, word := range words {
			addMount(arm, word)
		}
	}
}

func (t *Translation) setServers(arm *study.ArmForm, servers map[string]jsontext.Value) {
	data, _ := json.Marshal(map[string]map[string]jsontext.Value{"mcpServers": servers}, json.Deterministic(true), jsontext.WithIndent("  ")) // all were just parsed
	arm.MCP = path.Join("arms", arm.Name, "mcp.json")
	t.Files[arm.MCP] = TranslatedFile{Data: data}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := gjson.ParseBytes(servers[name])
		for _, word := range append(server.Get("args").Array(), server.Get("command")) {
			addMount(arm, word.String())
		}
		if server.Get("url").Exists() {
			arm.Network = "open"
		}
	}
}

func namesPath(flag string) bool {
	return flag == "--plugin-dir" || strings.HasPrefix(flag, "--") && strings.HasSuffix(flag, "-prompt-file")
}

// addMount lets the agent see the file that a word of a command names by its absolute path, if it does.
func addMount(a *study.ArmForm, word string) {
	if filepath.IsAbs(word) && isOwnFile(word) && !slices.Contains(a.Mounts, word) {
		a.Mounts = append(a.Mounts, word)
	}
}

// isOwnFile reports whether a path is a file that the sandbox would hide.
func isOwnFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !paths.WithinAny(path, []string{"/bin", "/sbin", "/lib", "/usr", "/etc", "/proc", "/sys"})
}
