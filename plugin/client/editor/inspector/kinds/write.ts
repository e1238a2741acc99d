import type { Pair } from '../../../shared/index.ts'
import { anyValue, expression, type Mode, modes, names, template, toggle } from '../controls.tsx'
import { type FieldSpec, write } from '../fields.tsx'
import { DELIMITER, FORMAT, forFormats } from './formats.ts'
import { has, type KindSpec, line } from './spec.ts'

const CONTENTS = ['text', 'data', 'rows']

const content = (name: string, label: Pair): Mode => ({
  label,
  is: has(name),
  enter: (values) => CONTENTS.reduce((rest, other) => write(rest, other, other === name ? '' : undefined), values),
})

/** An expression, or the list or mapping that a file has in its place. */
const valueFields = (name: 'data' | 'rows', label: Pair, example: string): FieldSpec<'data' | 'rows'>[] => [
  { name, label, control: expression(example), when: (values) => typeof values[name] === 'string' },
  { name, label, control: anyValue, when: (values) => has(name)(values) && typeof values[name] !== 'string' },
]

export const WRITE_STEP: KindSpec<'write'> = {
  group: 'data',
  hint: ['Write text, data or a table to a file', '把文本、数据或表格写入文件'],
  blank: { text: '' },
  summary: (step) => step.path,
  fields: [
    {
      name: 'path',
      label: ['File', '文件'],
      control: line('labelled.xlsx'),
      hint: ['A file of that name is replaced.', '同名文件会被替换。'],
    },
    {
      name: 'mode',
      label: ['Content', '内容'],
      control: modes(
        content('text', ['Text', '文本']),
        content('data', ['Data', '数据']),
        content('rows', ['Rows', '表格行']),
      ),
    },
    { name: 'text', label: ['Text', '文本'], control: template({ shape: 'tall', keep: true }), when: has('text') },
    ...valueFields('data', ['Data', '数据'], 'last.data'),
    ...valueFields('rows', ['Rows', '表格行'], 'last.rows'),
    FORMAT,
    {
      name: 'columns',
      label: ['Only these columns', '仅写入这些列'],
      control: names(),
      when: forFormats('columns', 'csv', 'tsv', 'xlsx'),
      more: true,
    },
    DELIMITER,
    {
      name: 'bom',
      label: ['Mark it as UTF-8 for Excel', '为 Excel 标记为 UTF-8'],
      control: toggle,
      when: forFormats('bom', 'csv', 'tsv'),
      more: true,
    },
  ],
}
