// A prompt's text, with the files that go with it.

import { FileText, FolderOpen, Paperclip } from 'lucide-react'
import { type ReactNode, type SyntheticEvent, useEffect, useRef, useState } from 'react'
import type { Attachment } from '../../../protocol.generated.ts'
import { limits } from '../../../protocol.generated.ts'
import {
  attempt,
  Button,
  call,
  FilePicker,
  formatBytes,
  RemoveButton,
  Spinner,
  say,
  toast,
} from '../../shared/index.ts'
import { TemplateInput } from '../code/template-input.tsx'
import { t } from '../words.ts'
import { useEditor } from '../workbench.ts'
import { asList, asText } from './controls.tsx'
import { type Control, type ControlProps, write } from './fields.tsx'

export const PROMPT_EXAMPLE = [
  'Type { for values, / for commands, @ for files',
  '输入 { 引用数据，/ 选择命令，@ 引用文件',
] as const

const toBase64 = (file: File): Promise<string> =>
  new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,?/, ''))
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(file)
  })

function Thumbnail({ name, blob }: { name: string; blob?: string }): ReactNode {
  const [source, setSource] = useState<string>()
  useEffect(() => {
    const type = /\.(png|jpe?g|gif|webp)$/i.exec(name)?.[1]
    if (!type || !blob) return
    void attempt(call('blob.get', { blob })).then((data) => setSource(data && `data:image/${type};base64,${data}`))
  }, [name, blob])
  return source ? <img src={source} alt={name} /> : <FileText size={14} />
}

function PromptWithFiles({ value, onChange, values, update }: ControlProps): ReactNode {
  const { bench, locked } = useEditor()
  const picker = useRef<HTMLInputElement>(null)
  const [uploads, setUploads] = useState(0)
  const change = (edit: (files: Attachment[]) => Attachment[]) =>
    update((before) => {
      const files = edit(asList<Attachment>(before.attachments))
      return write(before, 'attachments', files.length ? files : undefined)
    })
  const upload = async (files: File[]) => {
    setUploads((open) => open + 1)
    for (const file of files) {
      const { name, size } = file
      if (size > limits.uploadBytes) toast(t('tooLarge', { name, limit: formatBytes(limits.uploadBytes) }), 'bad')
      const blob =
        size <= limits.uploadBytes && (await attempt(toBase64(file).then((data) => call('blob.put', { data }))))
      if (blob) change((before) => [...before, { name, blob }])
    }
    setUploads((open) => open - 1)
  }
  const attach = (files: File[]) => bench.draft.inTurn(() => upload(files))
  // Stopped here, or DSH would put the files in its own composer.
  const take = (event: SyntheticEvent, transfer: DataTransfer) => {
    if (!transfer.types.includes('Files')) return
    event.preventDefault()
    event.stopPropagation()
    if (!locked && transfer.files.length) void attach([...transfer.files])
  }
  const onDrag = (event: React.DragEvent) => take(event, event.dataTransfer)
  return (
    <div
      className="tw-rows"
      onPasteCapture={(event) => take(event, event.clipboardData)}
      onDragEnterCapture={onDrag}
      onDragOverCapture={onDrag}
      onDropCapture={onDrag}
    >
      <TemplateInput
        syntax="prompt"
        shape="tall"
        placeholder={say(PROMPT_EXAMPLE)}
        value={asText(value)}
        onChange={(text) => onChange(text || undefined)}
      />
      <div className="tw-entry">
        {asList<Attachment>(values.attachments).map((file, index) => {
          const remove = () => change((files) => files.toSpliced(index, 1))
          const key = `${index} ${typeof file === 'string' ? '' : file.name}`
          return typeof file === 'string' ? (
            <div key={key} className="tw-row" style={{ width: '100%' }}>
              <TemplateInput
                mono
                shape="line"
                aria-label={t('path')}
                placeholder="docs/spec.md"
                value={file}
                onChange={(path) => change((files) => files.with(index, path))}
              />
              <RemoveButton onClick={remove} />
            </div>
          ) : (
            <span key={key} className="tw-chip">
              <Thumbnail {...file} />
              <span className="tw-clip">{file.name}</span>
              <RemoveButton onClick={remove} />
            </span>
          )
        })}
        <div className="tw-row tw-soft" style={{ gap: 0 }}>
          <Button small variant="ghost" icon={Paperclip} onClick={() => picker.current?.click()}>
            {t('attach')}
          </Button>
          <Button small variant="ghost" icon={FolderOpen} onClick={() => change((files) => [...files, ''])}>
            {t('attachPath')}
          </Button>
          {uploads > 0 && <Spinner />}
        </div>
      </div>
      <FilePicker input={picker} onPick={attach} />
    </div>
  )
}

export const promptWithFiles: Control = { View: PromptWithFiles }
