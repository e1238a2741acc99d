import { phrases } from '../shared/index.ts'

export const t = phrases({
  tree: ['Agent tree', '智能体树'],
  agents: ['Agents', '智能体'],
  messages: ['Messages', '消息'],
  show: ['Show', '筛选'],
  all: ['All', '全部'],
  running: ['Running', '运行中'],
  done: ['Finished', '已结束'],
  failed: ['Failed', '失败'],
  search: ['Find by name or model', '按名称或模型查找'],
  collapseAll: ['Collapse all', '全部折叠'],
  expandAll: ['Expand all', '全部展开'],
  collapse: ['Collapse {name}', '折叠 {name}'],
  expand: ['Expand {name}', '展开 {name}'],
  count: ['{count} subagent|{count} subagents', '{count} 个子智能体'],
  busy: ['{count} running', '{count} 个运行中'],
  root: ['Main', '主智能体'],
  level: ['Level {level}', '第 {level} 层'],
  withBelow: ['{tokens} tokens with its subagents', '连同其子智能体共 {tokens} 个 token'],
  waiting: ['{count} waiting', '{count} 条待送达'],
  stop: ['Stop {name}', '停止 {name}'],
  stopTitle: [
    'Stop {name} and its subagent?|Stop {name} and its {count} subagents?',
    '停止 {name} 及其 {count} 个子智能体？',
  ],
  stopBody: [
    'Their running turns are stopped, and the messages that wait for them are dropped.',
    '它们正在进行的对话将被停止，等待送达给它们的消息将被丢弃。',
  ],
  empty: ['No subagents yet', '还没有子智能体'],
  emptyHint: [
    'Those that this session starts show here, with the ones that they start in turn.',
    '本会话启动的子智能体，以及它们再启动的子智能体，都会显示在这里。',
  ],
  noMatch: ['No agent matches', '没有符合条件的智能体'],
  noMessages: ['No messages yet', '还没有消息'],
  noMessagesHint: [
    'Any two agents of this tree can write to each other with the agent_message tool.',
    '这棵树中的任意两个智能体都可以用 agent_message 工具互发消息。',
  ],
})
