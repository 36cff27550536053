package frozen

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/study/freeze"
)

// Candidate is the npm packages under test, and what they are held to.
type Candidate struct {
	Manifest, Checksums, Hash string
	Commit                    string
	// Ref, unless empty, must be at Commit in Remote, which defaults to the manifest's repository on GitHub.
	Ref, Remote string
	Hook        string
}

const candidateFixed = `{"schema_version": "contextguard-npm-candidate-set/v1", "protocol": {"maximum": 1, "minimum": 1, "name": "bash_reference_v1"},
	"build_policy": {"ignore_scripts": true, "lockfiles": [], "network": "offline", "package_build_count": 1}}`

type candidateManifest struct {
	Commit     string `json:"commit_sha"`
	Repository string `json:"repository"`
	Dependency struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"exact_dependency"`
	// Packages is the dependency, and then the package that has the hook.
	Packages     [2]tarball        `json:"packages"`
	Policy       digest.Hash       `json:"policy_sha256"`
	ReceiptFiles digest.Hash       `json:"receipt_package_files_sha256"`
	Tools        map[string]string `json:"tool_versions"`
}

type tarball struct {
	File      string      `json:"filename"`
	Name      string      `json:"name"`
	Version   string      `json:"version"`
	Size      int         `json:"size_bytes"`
	SHA256    digest.Hash `json:"sha256"`
	Integrity string      `json:"integrity"`
}

// source is where the candidate came from. Ref is empty if that was not looked up.
type source struct {
	Repository string `json:"repository"`
	Commit     string `json:"commit_sha"`
	Ref        string `json:"ref,omitzero"`
}

var (
	commitForm     = lazy.Regexp(`^[0-9a-f]{40}$`)
	repositoryForm = lazy.Regexp(`^\w[\w.-]*/[\w.-]+$`)
	refForm        = lazy.Regexp(`^refs/[A-Za-z0-9._/-]+$`)
)

// read checks the candidate as bytes, and runs none of it.
func (c Candidate) read(ctx context.Context) (installed modules, _ source, _ error) {
	m, hash, err := readDocument[candidateManifest](c.Manifest, candidateFixed)
	if err == nil {
		err = c.check(m, hash)
	}
	var packages []freeze.Package
	if err == nil {
		packages, err = c.tarballs(m)
	}
	if err != nil {
		return installed, source{}, err
	}
	installed.blobs = &blob.Batch{}
	installed.files, err = freeze.Modules(packages, installed.blobs)
	switch {
	case err != nil:
		err = problemAt(c.Manifest, "the candidate cannot be installed: "+err.Error(), "build it again")
	case installed.files[".bin/"+c.Hook].Kind == "":
		err = problemAt(c.Manifest, "the candidate has no command "+c.Hook, "name its hook with --study-v2-hook")
	case c.Ref != "":
		err = c.lookUp(ctx, cmp.Or(c.Remote, "https://github.com/"+m.Repository+".git"))
	}
	return installed, source{m.Repository, m.Commit, c.Ref}, err
}

func (c Candidate) check(m candidateManifest, hash digest.Hash) error {
	switch {
	case string(hash) != c.Hash:
		return problemAt(c.Manifest, "its SHA-256 is "+string(hash)+", which is not --study-v2-candidate-hash", "use the manifest that was approved")
	case !commitForm().MatchString(m.Commit) || !repositoryForm().MatchString(m.Repository) || !m.Policy.Valid() || !m.ReceiptFiles.Valid() || len(m.Tools) == 0:
		return problemAt(c.Manifest, "its commit, repository, hashes or tool versions are malformed", "build the candidate again")
	case m.Commit != c.Commit:
		return problemAt(c.Manifest, "it was built from "+m.Commit+", which is not --study-v2-source-commit", "build the candidate from the approved commit")
	case m.Dependency.Name != m.Packages[0].Name || m.Dependency.Version != m.Packages[0].Version || m.Packages[0].Name == m.Packages[1].Name:
		return problemAt(c.Manifest, "exact_dependency must be the first of two different packages", "build the candidate again")
	}
	return nil
}

func (c Candidate) tarballs(m candidateManifest) (packages []freeze.Package, _ error) {
	folder, sums := filepath.Dir(c.Manifest), ""
	for _, t := range m.Packages {
		if filepath.Base(t.File) != t.File {
			return nil, problemAt(c.Manifest, fmt.Sprintf("%q is not a plain file name", t.File), "put the tarballs beside the manifest")
		}
		file := filepath.Join(folder, t.File)
		data, err := readBytes(file)
		if err != nil {
			return nil, err
		}
		if sum := sha512.Sum512(data); len(data) != t.Size || digest.Of(data) != t.SHA256 || t.Integrity != "sha512-"+base64.StdEncoding.EncodeToString(sum[:]) {
			return nil, problemAt(file, "its size, SHA-256 or integrity is not the manifest's", "use the tarball that was built with the manifest")
		}
		packages = append(packages, freeze.Package{File: file, Name: t.Name, Version: t.Version, SHA256: t.SHA256})
		sums += fmt.Sprintf("%s  %s\n", t.SHA256, t.File)
	}
	file := cmp.Or(c.Checksums, filepath.Join(folder, "candidate-sha256sums.txt"))
	data, err := readBytes(file)
	if err == nil && string(data) != sums {
		err = problemAt(file, "these are not the checksums of the manifest's tarballs, in its order", "write them with sha256sum")
	}
	return packages, err
}

// lookUp asks without credentials, since the point is that anyone can fetch the commit.
func (c Candidate) lookUp(ctx context.Context, remote string) error {
	if !refForm().MatchString(c.Ref) {
		return problem.New("--study-v2-retained-ref must be a whole ref", "write one such as refs/heads/candidate/v1")
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "-c", "credential.helper=", "ls-remote", "--refs", "--", remote, c.Ref)
	git.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=false", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	git.WaitDelay = time.Second
	var complaint bytes.Buffer
	git.Stderr = &complaint
	listed, err := git.Output()
	if err != nil {
		return problem.New(fmt.Sprintf("git cannot list the candidate's repository: %v: %.300s", err, strings.TrimSpace(complaint.String())),
			"name it with --study-v2-remote")
	}
	if string(listed) != c.Commit+"\t"+c.Ref+"\n" {
		return problem.New(c.Ref+" is not at the approved commit in the candidate's repository", "push it there")
	}
	return nil
}
