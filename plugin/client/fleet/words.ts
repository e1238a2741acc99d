import type { LinkKind } from '../../protocol.generated.ts'
import { phrases } from '../shared/index.ts'

export const t = phrases({
  sessions: ['Sessions', '会话'],
  links: ['Links', '连线'],
  addSession: ['Add session', '添加会话'],
  editSession: ['Edit session', '编辑会话'],
  edit: ['Edit', '编辑'],
  actions: ['Actions for {name}', '{name} 的操作'],
  leave: ['Remove from fleet', '移出编队'],
  empty: ['No sessions in this fleet yet', '编队中还没有会话'],
  emptyHint: [
    'Give sessions of this workspace an alias, and flows can send them work and wait for their replies by that name.',
    '给本工作区的会话起个别名，流程就能按别名给它们派活并等待回复。',
  ],
  noCandidates: [
    'Every session of this workspace is in the fleet. Start another session to add it.',
    '本工作区的会话都已加入编队。请先新建一个会话。',
  ],
  thisSession: ['This session', '当前会话'],
  blank: ['New session', '新会话'],
  session: ['Session', '会话'],
  alias: ['Alias', '别名'],
  aliasHint: ['What Send and Wait steps call it.', '“发送消息”和“等待回复”步骤用这个名字指代它。'],
  role: ['Role', '角色'],
  note: ['Note', '备注'],
  waiting: ['{count} waiting', '{count} 条待送达'],
  dead: ['Queue blocked', '队列受阻'],
  addLink: ['Add link', '添加连线'],
  removeLink: ['Remove the link from {from} to {to}', '移除从 {from} 到 {to} 的连线'],
  noLinks: [
    'Links record who works with whom. A Send step between two members draws its own.',
    '连线用来记录谁与谁协作。成员之间的“发送消息”步骤会自动添加连线。',
  ],
  from: ['From', '从'],
  to: ['To', '到'],
  kind: ['Kind', '类型'],
  stopAll: ['Stop all', '全部停止'],
  stopTitle: ['Stop everything in this workspace?', '停止本工作区的所有工作？'],
  stopBody: [
    'Its runs are paused and their commands and turns are ended. Pending messages are dropped, countdowns are called off, and the fleet’s sessions are stopped. Other workspaces go on.',
    '将暂停其中的运行并结束它们的命令和对话，丢弃待送达的消息，取消倒计时，并停止编队中的会话。其他工作区不受影响。',
  ],
  stopped: ['Runs paused: {paused}. Messages dropped: {dropped}.', '已暂停 {paused} 个运行，丢弃 {dropped} 条消息。'],
})

export const linkLabel = phrases<LinkKind>({
  send: ['Send', '发送'],
  wait: ['Wait', '等待'],
  note: ['Note', '备注'],
})
