// Package action lints action.yml, and runs its steps as GitHub's runner would.
package action
