// The notice of what came in from the replaced plugins.
import { type ReactNode, useState } from 'react'
import type { Imported, ImportedItem, ItemKind } from '../../protocol.generated.ts'
import { ImportReport, itemName } from '../library/import-report.tsx'
import { Badge, Button, call, Dialog, language, Notice, phrases, said } from '../shared/index.ts'

const t = phrases({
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

/** The notice names this many refused files. The report has them all. */
const NAMED = 2

/** The engine's message often begins with the file's name already. */
function refusal(file: string, message = ''): string {
  const name = file.split(/[/\\]/).at(-1) ?? file
  return message.startsWith(name) ? message : `${name}: ${message}`
}

const itemHeading = (item: ImportedItem): ReactNode => (
  <>
    <Badge tone={item.problems.length > 0 ? 'warn' : 'ok'}>{kind(item.what)}</Badge> {itemName(item)}
  </>
)

export function SwitchOver({ files }: { files: Imported[] }): ReactNode {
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
          {refusal(file, refused && said(refused))}
        </div>
      ))}
      {list && `${t('cameIn', { list })} `}
      {t('untouched')}
      {open && (
        <Dialog wide title={t('report')} onClose={() => setOpen(false)}>
          <ImportReport files={files} refusedLabel={t('refused')} heading={itemHeading} />
        </Dialog>
      )}
    </Notice>
  )
}
