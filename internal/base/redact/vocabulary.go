package redact

import "strings"

// rule says what may stay of a key's value. Anything else becomes the marker.
type rule uint8

const (
	nothing rule = iota
	word
	flag
	number
	container
	blocks
	usageBlock
	byModel
)

var membersOf = map[rule]map[string]rule{container: eventKeys, blocks: blockKeys, usageBlock: usageKeys}

// eventKeys has no key that holds a tool's input or result, so those go whole.
var eventKeys = keys(map[rule]string{
	nothing:    `result text thinking error`,
	word:       `type subtype role status outcome reason stop_reason terminal_reason hook_event task_type severity`,
	flag:       `is_error is_backgrounded`,
	number:     `cost total_cost_usd duration_ms duration_api_ms retry_delay_ms ttft_ms`,
	container:  `message item part state event tasks`,
	blocks:     `content`,
	usageBlock: `usage stats tokens`,
	byModel:    `modelUsage`,
})

// blockKeys is for a block of a message, whose own content is a tool's result.
var blockKeys = keys(map[rule]string{word: `type`, flag: `is_error`})

var usageKeys = keys(map[rule]string{
	number: `input output reasoning total read write cached duration_ms tool_calls tool_uses
		input_tokens output_tokens total_tokens prompt_tokens completion_tokens thinking_tokens reasoning_output_tokens
		cached_input_tokens cache_write_input_tokens cache_read_input_tokens cache_creation_input_tokens
		ephemeral_5m_input_tokens ephemeral_1h_input_tokens cache_read cache_write_5m cache_write_1h cache_write_12h
		inputTokens outputTokens thinkingTokens cacheReadInputTokens cacheCreationInputTokens webSearchRequests costUSD`,
	usageBlock: `cache cache_creation output_tokens_details`,
	byModel:    `models`,
})

var words = set(`start done system assistant user result error warning init message text thinking redacted_thinking reasoning
	tool tool_use tool_result tool_call server_tool_use stream_event rate_limit_event iop_binding invalid_json
	message_start message_delta message_stop content_block_start content_block_delta content_block_stop
	api_retry model_fallback status compacting requesting compact_boundary informational permission_denied
	thinking_tokens ui_invalidate background_tasks_changed task_started task_progress task_updated task_notification
	local_bash local_agent hook_started hook_progress hook_response
	PreToolUse PostToolUse PostToolUseFailure PermissionRequest UserPromptSubmit Notification Stop
	SessionStart SessionEnd SubagentStart SubagentStop PreCompact PostCompact
	success cancelled completed failed stopped declined in_progress running pending unknown
	error_max_turns error_max_budget_usd error_during_execution error_max_structured_output_retries
	api_error max_turns end_turn max_tokens stop_sequence refusal stop length tool-calls
	thread.started turn.started turn.completed turn.failed item.started item.updated item.completed
	agent_message command_execution file_change mcp_tool_call collab_tool_call web_search todo_list
	step_start step_finish step-start step-finish`)

func keys(names map[rule]string) map[string]rule {
	rules := map[string]rule{}
	for rule, list := range names {
		for name := range strings.FieldsSeq(list) {
			rules[name] = rule
		}
	}
	return rules
}

func set(list string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(list) {
		members[member] = true
	}
	return members
}
