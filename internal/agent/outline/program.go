package outline

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// quiet programs print next to nothing, so a command's output is some other program's.
	quiet = []string{
		":", ".", "[", "cd", "pushd", "popd", "export", "set", "unset", "source", "mkdir", "chmod", "touch", "rm", "cp", "mv",
		"sleep", "exit", "true", "test", "echo", "printf", "pwd",
	}
	// launchers run the program that follows their own flags and settings. Each has the flags that take the next word.
	launchers = map[string][]string{
		"sudo": {"-u", "-g", "-D", "-p", "--user", "--group", "--chdir"}, "env": {"-u", "-C", "--unset", "--chdir"},
		"time": {"-f", "-o", "--format", "--output"}, "timeout": {"-s", "-k", "--signal", "--kill-after"}, "nice": {"-n"}, "exec": {"-a"},
		"npx": {"-p", "-w", "--package", "--workspace"}, "uvx": {"-p", "-w", "--python", "--with", "--from"}, "nohup": {}, "command": {},
	}
)

func isShell(program, flag string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash"}, path.Base(program)) && strings.HasPrefix(flag, "-") && strings.HasSuffix(flag, "c")
}

// programOf names the first program of a shell command that is likely to print.
func programOf(command string) string {
	// Most commands start with that program, and parsing them all would slow a profile.
	first, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	if name := path.Base(first); first == "" {
		return ""
	} else if !strings.ContainsAny(first, "=$(){}\"'`;&|<>#!\\\n") && !slices.Contains(quiet, name) && launchers[name] == nil &&
		!isShell(name, "-c") && !syntax.IsKeyword(name) {
		return name
	}
	const longestParsed = 16 << 10
	var printing, opening string
	// What comes before a syntax error still counts.
	for statement := range syntax.NewParser().StmtsSeq(strings.NewReader(command[:min(len(command), longestParsed)])) {
		if statement == nil || printing != "" {
			break
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Stmt:
				return printing == "" && !writesToFile(node)
			case *syntax.CmdSubst:
				return false
			case *syntax.CallExpr:
				name := calledProgram(node.Args)
				if opening == "" || opening == "cd" {
					opening = name
				}
				if !slices.Contains(quiet, name) {
					printing = name
				}
			}
			return printing == ""
		})
	}
	if printing != "" {
		return printing
	}
	return opening
}

func writesToFile(statement *syntax.Stmt) bool {
	if pipe, is := statement.Cmd.(*syntax.BinaryCmd); is && pipe.Op == syntax.Pipe {
		return writesToFile(pipe.Y)
	}
	return slices.ContainsFunc(statement.Redirs, func(to *syntax.Redirect) bool {
		return (to.Op == syntax.RdrOut || to.Op == syntax.AppOut) && to.N == nil
	})
}

func calledProgram(arguments []*syntax.Word) string {
	var launcher, previous string
	for i, argument := range arguments {
		word := literal(argument.Parts)
		switch name := path.Base(word); {
		case word == "", slices.Contains(launchers[launcher], previous):
		case launcher != "" && (word[0] == '-' || word[0] >= '0' && word[0] <= '9' || strings.Contains(word, "=")):
		case launchers[name] != nil:
			launcher = name
		case len(arguments) > i+2 && isShell(word, arguments[i+1].Lit()):
			return programOf(literal(arguments[i+2].Parts))
		default:
			return name
		}
		previous = word
	}
	return ""
}

// literal returns a word without its quotes and without what the shell would fill in.
func literal(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, piece := range parts {
		switch piece := piece.(type) {
		case *syntax.Lit:
			word.WriteString(piece.Value)
		case *syntax.SglQuoted:
			word.WriteString(piece.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(piece.Parts))
		}
	}
	return word.String()
}
