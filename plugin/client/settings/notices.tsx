// What the user should know about this installation: the switch-over, a rival plugin, a feature that DSH lacks.
import { type ReactNode, useState } from 'react'
import type { Imported, ImportedItem, ItemKind } from '../../protocol.generated.ts'
import { Badge, Button, call, Dialog, language, Notice, phrases, Surface, service, useLive } from '../shared/index.ts'
import css from './notices.css'

declare module '../shell/dsh.ts' {
  interface Services {
    pluginNavigation: { openBundle(name: string): void }
  }
}

const t = phrases({
  rival: ['Remove {name}', '请移除 {name}'],
  rivalWhy: [
    'Turnwise replaces it. While it is enabled, it keeps the tools, routes or automatic continuing that both offer.',
    'Turnwise 已取代该插件。在它启用期间，两者都提供的工具、接口或自动继续仍由它负责。',
  ],
  openPlugin: ['Open its page', '打开插件页'],
  unavailable: ['Not available in this DSH', '当前 DSH 不支持以下功能'],
  switched: ['Your work from the earlier plugins is here', '已导入旧插件中的内容'],
  incomplete: [
    'One file of the earlier plugins did not come in|{count} files of the earlier plugins did not come in',
    '旧插件有 {count} 个文件未能导入',
  ],
  cameIn: ['Brought in: {list}.', '已导入：{list}。'],
  untouched: ['The originals are unchanged.', '原文件未被改动。'],
  details: ['Details', '详情'],
  dismiss: ['Dismiss', '知道了'],
  report: ['Switch-over report', '迁移报告'],
  refused: ['Not brought in', '未导入'],
})

const counted = phrases<ItemKind>({
  flow: ['{count} library flow|{count} library flows', '{count} 个库流程'],
  sessionFlow: ['{count} session flow|{count} session flows', '{count} 个会话流程'],
  fleet: ['{count} fleet|{count} fleets', '{count} 个编队'],
  letters: ['undelivered messages', '未送达的消息'],
  runs: ['run history', '运行历史'],
  settings: ['settings', '设置'],
})

const kind = phrases<ItemKind>({
  flow: ['Library flow', '库流程'],
  sessionFlow: ['Session flow', '会话流程'],
  fleet: ['Fleet', '编队'],
  letters: ['Messages', '消息'],
  runs: ['Runs', '运行历史'],
  settings: ['Settings', '设置'],
})

const FEATURES_ZH: Record<string, string | undefined> = {
  subagents: '子智能体',
  'messages to subagents': '给子智能体发消息',
  commands: '斜杠命令',
  attachments: '附件',
  'attachments on cards': '卡片上的附件',
  sandbox: '沙箱',
  'sessions that are not loaded': '未加载的会话',
  'HTTP routes': 'HTTP 接口',
  'files changed by commands': '命令改动的文件',
  'model steps': '切换模型步骤',
  'tree limits': '智能体树的上限',
}

const featureName = (feature: string): string => (language() === 'zh' && FEATURES_ZH[feature]) || feature

/** The notice names this many refused files. The report has them all. */
const NAMED = 2

/** The engine's message often begins with the file's name already. */
function refusal(file: string, message = ''): string {
  const name = file.split(/[/\\]/).at(-1) ?? file
  return message.startsWith(name) ? message : `${name}: ${message}`
}

const Item = ({ item: { what, name, id, note, problems } }: { item: ImportedItem }): ReactNode => (
  <div>
    <div className="tw-row">
      <Badge tone={problems.length > 0 ? 'warn' : 'ok'}>{kind(what)}</Badge>
      <span className="tw-clip">{name || id}</span>
    </div>
    <div className="tw-field-note" style={{ whiteSpace: 'pre-line' }}>
      {[note, ...problems.map(({ step, message }) => (step ? `${step}: ${message}` : message))]
        .filter(Boolean)
        .join('\n')}
    </div>
  </div>
)

const File = ({ file: { file, refused, items } }: { file: Imported }): ReactNode => (
  <div className="tw-notices-file">
    <div className="tw-mono tw-soft">{file}</div>
    {refused && (
      <div>
        <Badge tone="bad">{t('refused')}</Badge> {refused.message}
      </div>
    )}
    {items.map((item) => (
      <Item key={`${item.what} ${item.id}`} item={item} />
    ))}
  </div>
)

function SwitchOver({ files }: { files: Imported[] }): ReactNode {
  const [open, setOpen] = useState(false)
  const refused = files.filter((file) => file.refused)
  const kinds = Map.groupBy(
    files.flatMap(({ items }) => items),
    ({ what }) => what,
  )
  const list = new Intl.ListFormat(language()).format(
    [...kinds].map(([what, { length }]) => counted(what, { count: length })),
  )
  return (
    <Notice
      tone={refused.length > 0 ? 'warn' : 'ok'}
      title={refused.length > 0 ? t('incomplete', { count: refused.length }) : t('switched')}
      actions={
        <>
          <Button small variant="ghost" onClick={() => setOpen(true)}>
            {t('details')}
          </Button>
          <Button small onClick={() => call('switch.dismiss', {})}>
            {t('dismiss')}
          </Button>
        </>
      }
    >
      {refused.slice(0, NAMED).map(({ file, refused }) => (
        <div key={file} className="tw-clip" title={file}>
          {refusal(file, refused?.message)}
        </div>
      ))}
      {list && `${t('cameIn', { list })} `}
      {t('untouched')}
      {open && (
        <Dialog wide title={t('report')} onClose={() => setOpen(false)}>
          {[...refused, ...files.filter((file) => !file.refused)].map((file) => (
            <File key={file.file} file={file} />
          ))}
        </Dialog>
      )}
    </Notice>
  )
}

export function Notices(): ReactNode {
  const { rivals = [], unavailable = [] } = useLive('status.get', {}).value ?? {}
  const report = useLive('switch.report', {}).value
  const files = report && !report.dismissed ? report.files : []
  if (rivals.length + unavailable.length + files.length === 0) return null
  const pages = service('pluginNavigation')
  return (
    <Surface css={css} className="tw-notices">
      {rivals.map((name) => (
        <Notice
          key={name}
          tone="warn"
          title={t('rival', { name })}
          actions={
            pages && (
              <Button small onClick={() => pages.openBundle(name)}>
                {t('openPlugin')}
              </Button>
            )
          }
        >
          {t('rivalWhy')}
        </Notice>
      ))}
      {unavailable.length > 0 && (
        <Notice title={t('unavailable')}>
          {unavailable.map(({ feature, reason }) => `${featureName(feature)}: ${reason}`).join('\n')}
        </Notice>
      )}
      {files.length > 0 && <SwitchOver files={files} />}
    </Surface>
  )
}
