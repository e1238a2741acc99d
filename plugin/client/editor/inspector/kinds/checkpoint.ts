import { template } from '../controls.tsx'
import { namedSchemas } from '../schema-editor.tsx'
import type { KindSpec } from './spec.ts'

export const CHECKPOINT_STEP: KindSpec<'checkpoint'> = {
  group: 'logic',
  hint: ['Wait for a person to approve or fill in a form', '等待人工确认或填写表单'],
  summary: (step) => step.note,
  fields: [
    { name: 'note', label: ['Question', '提示语'], control: template() },
    { name: 'show', label: ['Output to show', '要展示的内容'], control: template({ placeholder: '{last.text}' }) },
    { name: 'form', label: ['Fields to ask for', '需要填写的字段'], control: namedSchemas },
  ],
}
