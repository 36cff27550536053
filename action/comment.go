package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/phrase"
)

const (
	// A comment may have 65,536 characters.
	commentBytes = 65_000
	perPage      = 100
	mostPages    = 50
	replyBytes   = 64 << 20
	// author is who GitHub's own token posts as.
	author = "github-actions[bot]"
)

type pullRequest struct {
	Number int `json:"number"`
	Head   struct {
		SHA string `json:"sha"`
	} `json:"head"`
}

type comment struct {
	ID   int64  `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
	} `json:"user"`
}

// comment updates this step's comment. If there is none, it posts one if mayPost.
func (j *job) comment(page string, mayPost bool) error {
	var now pullRequest
	if err := call(http.MethodGet, fmt.Sprintf("pulls/%d", j.Pull), "", &now); err != nil {
		return err
	}
	if now.Head.SHA != j.Pushed {
		fmt.Println("The pull request has a later push, so its comment is left to that.")
		return nil
	}
	earlier, err := j.findComment()
	body := fit(j.Marker + page)
	switch {
	case err != nil:
		return err
	case earlier != nil:
		return call(http.MethodPatch, fmt.Sprintf("issues/comments/%d", earlier.ID), body, earlier)
	case mayPost:
		return call(http.MethodPost, fmt.Sprintf("issues/%d/comments", j.Pull), body, &comment{})
	}
	return nil
}

// findComment passes over a marker in anyone else's comment, which its author could rewrite.
func (j *job) findComment() (*comment, error) {
	for page := 1; page <= mostPages; page++ {
		var comments []comment
		if err := call(http.MethodGet, fmt.Sprintf("issues/%d/comments?per_page=%d&page=%d", j.Pull, perPage, page), "", &comments); err != nil {
			return nil, err
		}
		for _, c := range comments {
			if c.User.Login == author && strings.HasPrefix(c.Body, j.Marker) {
				return &c, nil
			}
		}
		if len(comments) < perPage {
			return nil, nil
		}
	}
	return nil, fmt.Errorf("the pull request has over %d comments", mostPages*perPage)
}

func fit(body string) string {
	if len(body) <= commentBytes {
		return body
	}
	return body[:strings.LastIndexByte(body[:commentBytes], '\n')] + "\n\nThe rest is in the job summary.\n"
}

// call makes a request about this repository, with a comment's body unless that is empty.
func call[T any](method, path, body string, reply *T) error {
	var data []byte
	if body != "" {
		data, _ = json.Marshal(map[string]string{"body": strings.ToValidUTF8(body, "\uFFFD")}) // valid text always can be
	}
	request, err := http.NewRequest(method, os.Getenv("GITHUB_API_URL")+"/repos/"+os.Getenv("GITHUB_REPOSITORY")+"/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("GITHUB_TOKEN"))
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("GitHub answered %s%s", response.Status, phrase.When(response.StatusCode == http.StatusForbidden,
			". The job needs `pull-requests: write`, which a fork never gets."))
	}
	return json.UnmarshalRead(io.LimitReader(response.Body, replyBytes), reply)
}
