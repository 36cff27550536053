package starter

// way is how the demo's model goes about a task. Its commands print the same bytes with every shell and userland,
// with or without git, since their output is counted.
type way struct {
	// looks are run in order, as far as the model cares to read.
	looks []string
	// try shows what an answer does, and leaves nothing behind.
	try  string
	slip slip
}

// slip is an edit of a solution that the task's check rejects, and that the right solution then repairs.
type slip struct{ right, wrong string }

var ways = map[string]way{
	"artifact-receipt": {
		[]string{"cat artifact.sh", "ls", "cat build-output.txt", "sh artifact.sh store <build-output.txt"},
		"cat artifact.sh", slip{"/^ERROR/", "/ERROR/"},
	},
	"bug-fix": {
		[]string{"cat total.sh lib/money.sh", "cat orders/march.csv orders/april.csv", "sh total.sh orders/april.csv", "cat refund.sh"},
		"sh total.sh orders/march.csv; sh total.sh orders/april.csv", slip{"${1#*.} * 10)", "${1#*.})"},
	},
	"cache-layout": {
		[]string{"cat prompt.sh", "cat shared/*.txt", "cat projects/*/*.txt", "sh prompt.sh ledger r-1 2025-03-03 'Where is my invoice?'"},
		"sh prompt.sh kettle r-2 2025-03-04 'Why does it leak?'", slip{"own_or_shared tone.txt", "cat shared/tone.txt"},
	},
	"docs": {
		[]string{"cat README.md wordfreq.sh", "cat sample.txt", "sh wordfreq.sh --top 3 --format csv sample.txt", "sh wordfreq.sh --top 20 sample.txt"},
		"cat README.md", slip{"`5`", "`10`"},
	},
	"exploration": {
		[]string{"cat README.md vault.sh lib/*.sh", "grep keep_days conf/*.conf conf/*/*", "cat plugins/*.sh", "cat catalog.txt conf/aliases", "sh vault.sh nightly tidy"},
		"cat answer.txt", slip{"keep_days: 21", "keep_days: 14"},
	},
	"long-log": {
		[]string{"head -n 30 logs/worker.log", "grep -c event=start logs/worker.log", "grep event=fail logs/worker.log", "tail -n 60 logs/worker.log"},
		"cat lost.txt", slip{`event == "fail"`, `code != ""`},
	},
	"migration": {
		[]string{"cat services/*.conf", "ls services", "grep -n timeout services/*.conf", "grep -n legacy services/*.conf"},
		"cat services/*.conf", slip{`$1 == "legacy"`, "/^legacy/"},
	},
	"performance": {
		[]string{"cat report.sh", "cat orders.txt", "sh report.sh orders.txt", "grep -n Usage lookup.sh"},
		"sh report.sh orders.txt", slip{`*"$newline$customer "*)`, `*"$newline$customer"*)`},
	},
	"refactor": {
		[]string{"cat bin/*.sh", "grep -n 1024 bin/*.sh", "cat files.txt", "sh bin/list.sh <files.txt"},
		"sh bin/list.sh <files.txt; sh bin/total.sh <files.txt", slip{"-lt 1024", "-le 1024"},
	},
	"review": {
		[]string{"cat before/validate.sh after/validate.sh", "grep -n '^is_' before/validate.sh after/validate.sh", "head -n 50 before/validate.sh", "tail -n 30 after/validate.sh"},
		"cat review.txt", slip{"2400", "2000"},
	},
	"small-fix": {
		[]string{"cat slug.sh", "sh slug.sh 'Hello, World!'", "sh slug.sh ' Top 10 '", "ls"},
		"sh slug.sh 'Hello, World!'", slip{` -e 's/^-//'`, ""},
	},
	"telemetry": {
		[]string{"cat pipeline.sh", "cat steps/*.sh", "sh pipeline.sh steps; echo $?", "ls steps"},
		"TELEMETRY_FILE=t.log sh pipeline.sh steps; cat t.log; rm t.log", slip{`record "$name" skipped -`, ":"},
	},
}
