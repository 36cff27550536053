package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/base/problem"
	"paircheck/internal/study"
)

func schemaCommand() *cobra.Command {
	schemas := map[string]string{"study": study.StudySchema, "task": study.TaskSchema}
	names := slices.Sorted(maps.Keys(schemas))
	return &cobra.Command{
		Use:   "schema [study|task]",
		Short: "Print the JSON Schema of study.yaml or task.yaml",
		Long: `Print the JSON Schema of study.yaml (the default) or task.yaml, with which an editor completes and checks keys.
For editors that use yaml-language-server, save it beside the file, and start the file with:

  # yaml-language-server: $schema=study.schema.json`,
		Example:   "  paircheck schema > my-study/study.schema.json\n  paircheck schema task > task.schema.json",
		Args:      arguments(0, 1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			name := strings.TrimSuffix(strings.TrimSuffix(argumentOr(args, "study"), ".yaml"), ".yml")
			text, known := schemas[name]
			if !known {
				return problem.New(fmt.Sprintf("there is no schema for %q", name), problem.Suggest(name, names))
			}
			_, err := fmt.Print(text)
			return err
		},
	}
}
