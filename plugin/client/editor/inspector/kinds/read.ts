import { count, modes, names, plain, template, toggle } from '../controls.tsx'
import { type Values, write } from '../fields.tsx'
import { DELIMITER, FORMAT, forFormats } from './formats.ts'
import { either, has, joined, type KindSpec, lacks, line } from './spec.ts'

const OF_A_FILE = ['format', 'encoding', 'sheet', 'header', 'delimiter', 'columns', 'ragged', 'rounded']
const isNumbered = (values: Values): boolean => typeof values.header === 'number'

export const READ_STEP: KindSpec<'read'> = {
  group: 'data',
  hint: ['Read a file or a table, or list files', '读取文件或表格，或列出文件'],
  summary: (step) => joined(step.path, step.glob, step.sheet),
  fields: [
    either('glob', ['Read a file', '读取文件'], ['List files', '列出文件'], '', OF_A_FILE),
    {
      name: 'path',
      label: ['File', '文件'],
      control: line('tickets.csv'),
      hint: [
        'A table gives rows, JSON and YAML give data, and any other file gives text.',
        '表格得到 rows，JSON 和 YAML 得到 data，其他文件得到 text。',
      ],
      when: lacks('glob'),
    },
    {
      name: 'glob',
      label: ['Pattern', '通配模式'],
      control: template({ shape: 'line', mono: true, keep: true, placeholder: 'docs/**/*.md' }),
      hint: ['The output has their paths as files.', '输出中的 files 即各文件的路径。'],
      when: has('glob'),
    },
    { name: 'path', label: ['In the folder', '所在目录'], control: line(), when: has('glob'), more: true },
    { name: 'sheet', label: ['Sheet', '工作表'], control: line(), when: forFormats('sheet', 'xlsx') },
    { ...FORMAT, when: lacks('glob') },
    {
      name: 'mode',
      label: ['Header', '表头'],
      control: modes(
        {
          label: ['Find the header', '自动查找表头'],
          is: lacks('header'),
          enter: (values) => write(values, 'header', undefined),
        },
        {
          label: ['In a row', '指定行'],
          is: (values) => isNumbered(values) || values.header === true,
          enter: (values) => write(values, 'header', 1),
        },
        {
          label: ['None', '没有表头'],
          is: (values) => values.header === false,
          enter: (values) => write(values, 'header', false),
        },
      ),
      when: forFormats('header', 'csv', 'tsv', 'xlsx'),
      more: true,
    },
    { name: 'header', label: ['Row of the header', '表头所在行'], control: count(), when: isNumbered, more: true },
    {
      name: 'columns',
      label: ['Other names for the columns', '改用这些列名'],
      control: names(),
      when: forFormats('columns', 'csv', 'tsv', 'xlsx'),
      more: true,
    },
    DELIMITER,
    {
      name: 'encoding',
      label: ['Encoding', '编码'],
      control: plain({ placeholder: 'utf-8' }),
      when: lacks('glob'),
      more: true,
    },
    {
      name: 'ragged',
      label: ['Take rows with more or fewer cells', '接受单元格数量不一致的行'],
      control: toggle,
      when: forFormats('ragged', 'csv', 'tsv', 'xlsx'),
      more: true,
    },
    {
      name: 'rounded',
      label: ['Take long numbers as Excel rounded them', '接受被 Excel 舍入的长数字'],
      control: toggle,
      when: forFormats('rounded', 'xlsx'),
      more: true,
    },
  ],
}
