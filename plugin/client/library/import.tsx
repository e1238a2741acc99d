import { FileUp, FolderUp, Import } from 'lucide-react'
import { useRef, useState } from 'react'
import type { Imported, ImportedItem, ImportFile } from '../../protocol.generated.ts'
import { attempt, Badge, Button, call, Dialog, FilePicker, Menu, navigate, toFault } from '../shared/index.ts'
import { ImportReport, itemName } from './import-report.tsx'
import { t } from './words.ts'

/** `NAME.test.yaml` holds cases, not a flow. */
const FLOW_FILE = /(?<!\.test)\.(ya?ml|json)$/i

async function importFiles(picked: File[]): Promise<Imported[]> {
  const files: ImportFile[] = []
  const unreadable: Imported[] = []
  for (const file of picked) {
    const name = file.webkitRelativePath || file.name
    try {
      files.push({ name, text: new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer()) })
    } catch (error) {
      const message = t('unreadable', { reason: toFault(error).message })
      unreadable.push({ file: name, refused: { code: 'unreadable-file', message }, items: [] })
    }
  }
  return [...unreadable, ...(await call('import.files', { files }))]
}

export function ImportMenu() {
  const filePicker = useRef<HTMLInputElement>(null)
  const folderPicker = useRef<HTMLInputElement>(null)
  const [report, setReport] = useState<Imported[]>()

  function take(files: File[]): void {
    const picked = files.filter((file) => !file.webkitRelativePath || FLOW_FILE.test(file.name))
    attempt(importFiles(picked).then(setReport))
  }

  return (
    <>
      <Menu
        label={t('import')}
        icon={Import}
        items={[
          { label: t('importFiles'), icon: FileUp, onSelect: () => filePicker.current?.click() },
          { label: t('importFolder'), icon: FolderUp, onSelect: () => folderPicker.current?.click() },
        ]}
      >
        {t('import')}
      </Menu>
      <FilePicker input={filePicker} accept=".yaml,.yml,.json" onPick={take} />
      <FilePicker input={folderPicker} folder onPick={take} />
      {report && <Report files={report} onClose={() => setReport(undefined)} />}
    </>
  )
}

function Report({ files, onClose }: { files: Imported[]; onClose(): void }) {
  const count = files.filter((file) => !file.refused).length
  return (
    <Dialog
      wide
      title={t('importReport')}
      onClose={onClose}
      onSubmit={onClose}
      footer={
        <Button type="submit" variant="primary">
          {t('done')}
        </Button>
      }
    >
      <p>{files.length ? t('importSummary', { count, total: files.length }) : t('importNothing')}</p>
      <ImportReport files={files} refusedLabel={t('refused')} heading={itemHeading} />
    </Dialog>
  )
}

function itemHeading(item: ImportedItem) {
  const { what, id, name, status } = item
  return (
    <>
      <Badge tone={status === 'unchanged' ? 'neutral' : 'ok'}>{t(status)}</Badge>{' '}
      {what === 'flow' ? (
        <>
          <button type="button" className="tw-link" onClick={() => navigate.flow(id)}>
            {name}
          </button>{' '}
          {name !== id && <span className="tw-mono tw-faint">{id}</span>}
        </>
      ) : (
        itemName(item)
      )}
    </>
  )
}
