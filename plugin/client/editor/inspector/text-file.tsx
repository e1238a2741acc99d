// A prompt that is kept in a file, which the flow carries.
import type { ReactNode } from 'react'
import { Field, Input, phrases } from '../../shared/index.ts'
import { TemplateInput } from '../code/template-input.tsx'
import { useDraft, useEditor } from '../workbench.ts'
import { asText } from './controls.tsx'
import type { Control, ControlProps } from './fields.tsx'

const t = phrases({
  content: ['What the file holds', '文件内容'],
  hint: ['The flow keeps its own copy. No file on disk is changed.', '流程保存着自己的副本，不会改动磁盘上的文件。'],
})

function TextFile({ value, onChange }: ControlProps): ReactNode {
  const { draft } = useEditor().bench
  const path = asText(value)
  const key = path.replace(/^(\.\/)+/, '')
  const file = useDraft(({ content }) => content.flow?.files?.[key])
  const setText = (text: string) =>
    draft.edit(
      (flow) => ({ ...flow, files: { ...flow.files, [key]: typeof file === 'object' ? { ...file, text } : text } }),
      `files ${key}`,
    )
  return (
    <>
      <Input mono value={path} onChange={onChange} />
      {key && (
        <Field label={t('content')} hint={t('hint')}>
          <TemplateInput
            syntax="prompt"
            shape="tall"
            value={(typeof file === 'object' ? file.text : file) ?? ''}
            onChange={setText}
          />
        </Field>
      )}
    </>
  )
}

export const textFile: Control = { View: TextFile }
