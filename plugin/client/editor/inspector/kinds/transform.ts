import { expression, pairs, template } from '../controls.tsx'
import { either, has, type KindSpec, lacks } from './spec.ts'

export const TRANSFORM_STEP: KindSpec<'transform'> = {
  group: 'data',
  hint: ['Make a value from other values', '用已有数据生成新数据'],
  summary: (step) => step.expr ?? (Object.keys({ ...step.mappings, ...step.constants }).join(', ') || step.template),
  fields: [
    either('expr', ['Field by field', '逐个字段'], ['One expression', '单个表达式'], '', [
      'mappings',
      'constants',
      'template',
    ]),
    {
      name: 'expr',
      label: ['Expression', '表达式'],
      control: expression('last.json | map(attribute="id") | list'),
      when: has('expr'),
    },
    { name: 'mappings', label: ['Fields', '字段'], control: pairs(), when: lacks('expr') },
    {
      name: 'template',
      label: ['Text for the field “output”', '“output” 字段的文本'],
      control: template(),
      when: lacks('expr'),
    },
    {
      name: 'constants',
      label: ['Fields taken as written', '原样保留的字段'],
      control: pairs(),
      when: lacks('expr'),
      more: true,
    },
  ],
}
