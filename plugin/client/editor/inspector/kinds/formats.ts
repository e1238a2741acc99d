// What the forms of `read` and `write` share.
import type { Format } from '../../../../protocol.generated.ts'
import type { Pair } from '../../../shared/index.ts'
import { choice, plain } from '../controls.tsx'
import type { FieldSpec, Values } from '../fields.tsx'

export const FORMAT: FieldSpec<'format'> = {
  name: 'format',
  label: ['Format', '格式'],
  control: choice({
    auto: ["By the file's extension", '按文件扩展名'],
    text: ['Text', '文本'],
    json: ['JSON', 'JSON'],
    yaml: ['YAML', 'YAML'],
    csv: ['CSV', 'CSV'],
    tsv: ['TSV', 'TSV'],
    jsonl: ['JSON Lines', 'JSON Lines'],
    xlsx: ['Excel workbook (xlsx)', 'Excel 工作簿（xlsx）'],
  } satisfies Record<Format | 'auto', Pair>),
  more: true,
}

/** Shows a field that is set, or that the step's file may have a use for. The engine says if it has none. */
export const forFormats =
  (name: string, ...formats: Format[]) =>
  (values: Values): boolean => {
    const path = String(values.path ?? '').toLowerCase()
    const fits = (format: Format): boolean =>
      values.format ? values.format === format : path.endsWith(`.${format}`) || path.endsWith('}')
    return values[name] !== undefined || (values.glob === undefined && values.text === undefined && formats.some(fits))
  }

export const DELIMITER: FieldSpec<'delimiter'> = {
  name: 'delimiter',
  label: ['Delimiter', '分隔符'],
  control: plain({ placeholder: ',' }),
  hint: ['One character, or the word tab.', '单个字符，或 tab。'],
  when: forFormats('delimiter', 'csv', 'tsv'),
  more: true,
}
