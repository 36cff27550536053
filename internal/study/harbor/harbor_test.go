package harbor

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/test/testenv"
)

func folderWith(t *testing.T, config string, more ...string) string {
	t.Helper()
	files := fstest.MapFS{"task.toml": {Data: []byte(config)}}
	for _, name := range append(more, "instruction.md", "tests/test.sh", "environment/Dockerfile") {
		files[name] = &fstest.MapFile{Data: []byte("text\n")}
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for config, want := range map[string]string{
		"[[steps]]\nname = 'a'":                     "(steps)",
		"environment.os = 'windows'":                "environment.os",
		"environment.gpu_types = ['H100']":          "environment.gpus",
		"environment.tpu.type = 'v6e'":              "environment.tpu",
		"environment.skills_dir = '/s'":             "environment.skills_dir",
		"environment.healthcheck.command = 'true'":  "environment.healthcheck",
		"environment.mcp_servers = [{name = 'a'}]":  "environment.mcp_servers",
		"environment.workdir = 'app'":               "environment.workdir",
		"verifier.environment.cpus = 1":             "verifier.environment",
		"verifier.environment_mode = 'separate'":    "verifier.environment_mode",
		"verifier.collect = [{command = 'true'}]":   "verifier.collect",
		"agent.network_mode = 'allowlist'":          `agent.network_mode "allowlist"`,
		"verifier.allowed_hosts = ['a.example']":    "verifier.allowed_hosts",
		"environment.env.A = 'x${SECRET}'":          "environment.env.A asks for this machine's variable SECRET",
		"solution.env.A = '${SECRET:-default}'":     "solution.env.A asks for this machine's variable SECRET,",
		"verifier.env.'a=b' = 'c'":                  "cannot be a variable",
		"agent.timeout_sec = 0":                     "agent.timeout_sec is 0",
		"verifier.timeout_sec = nan":                "verifier.timeout_sec is NaN",
		"\n[environment]\nprivileged = true":        `task.toml:3: paircheck does not know the key "environment.privileged"`,
		"[agent]\ntimeout_sec = 'long'":             "task.toml:2: this is not a valid task.toml",
		"verifier = {user = 'a', env = {A = '$A'}}": "",
	} {
		if _, err := Read(folderWith(t, config)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", config, err, want)
		}
	}
	if _, err := Read(folderWith(t, "", "environment/docker-compose.yaml")); err == nil || !strings.Contains(err.Error(), "Compose") {
		t.Errorf("a Compose file: got %v", err)
	}
}

func TestNetworks(t *testing.T) {
	for config, want := range map[string][2]bool{
		"":                                   {true, true},
		"environment.allow_internet = false": {false, false},
		"agent.network_mode = 'no-network'":  {false, true},
		"environment.network_mode = 'no-network'\nverifier.network_mode = 'public'": {false, true},
	} {
		task, err := Read(folderWith(t, config))
		if got := [2]bool{task.Container.Agent.Online, task.Container.Check.Online}; err != nil || got != want {
			t.Errorf("%s: agent and checker online: got %v, %v, want %v", config, got, err, want)
		}
	}
}

func TestHarborsOwnSamples(t *testing.T) {
	read := func(name string) (*Task, error) {
		config, err := os.ReadFile(testenv.Shared(t, "formats", "harbor-task", name, "task.toml"))
		if err != nil {
			t.Fatal(err)
		}
		return Read(folderWith(t, string(config)))
	}
	if task, err := read("simple-task"); err != nil || task.Timeout != opt.Of(2*time.Minute) || task.CheckTimeout != 2*time.Minute || task.Container.BuildTimeout() != 10*time.Minute {
		t.Errorf("got %+v, %v", task, err)
	}
	for name, key := range map[string]string{"mcp-tools": "(environment.mcp_servers)", "multi-step": "(steps)"} {
		if _, err := read(name); err == nil || !strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "does not know") {
			t.Errorf("%s: got %v, want only %s refused", name, err, key)
		}
	}
}

func TestRewards(t *testing.T) {
	const absent, fault = "absent", -1
	for _, c := range []struct {
		text, json string
		want       float64
	}{
		{"1\n", absent, 1}, {" 0.5", absent, 0.5}, {absent, `{"reward": 0, "style": 1}`, 0}, {absent, `{"accuracy": 1}`, 1}, {"1", `{"reward": 1.0}`, 1},
		{absent, absent, fault}, {"", absent, fault}, {"passed", absent, fault}, {"nan", absent, fault}, {"inf", absent, fault}, {"1", `{"reward": 0}`, fault},
		{absent, `{"a": 1, "b": 1}`, fault}, {absent, `{"reward": null}`, fault}, {absent, `{}`, fault}, {absent, `1`, fault}, {"1", `{`, fault},
	} {
		folder := fstest.MapFS{}
		for name, content := range map[string]string{"reward.txt": c.text, "reward.json": c.json} {
			if content != absent {
				folder[name] = &fstest.MapFile{Data: []byte(content)}
			}
		}
		if got, err := readReward(folder); (err != nil) != (c.want == fault) || err == nil && got != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestTheSolutionScriptCarriesItsFolder(t *testing.T) {
	testenv.Program(t, "base64")
	folder, unpacked := t.TempDir(), filepath.Join(t.TempDir(), "solution")
	if err := os.CopyFS(folder, fstest.MapFS{
		"solve.sh":       {Data: []byte(`cd "${0%/*}"; cat it*/* empty; echo "$WORD"; exit 3`)},
		"it's $(here)/a": {Data: []byte("\x00\xff\n-\n")},
		"empty":          {},
	}); err != nil {
		t.Fatal(err)
	}
	script, err := solutionScript(folder, map[string]string{"WORD": "a 'b' $c"})
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("sh", "-c", strings.Replace(string(script), "s=/solution", "s="+unpacked, 1))
	printed, _ := shell.CombinedOutput()
	if _, err := os.Stat(unpacked); string(printed) != "\x00\xff\n-\na 'b' $c\n" || shell.ProcessState.ExitCode() != 3 || err == nil {
		t.Errorf("printed %q, exited %d, and looking for its folder gives %v", printed, shell.ProcessState.ExitCode(), err)
	}
}
