import { type Condition, limits } from '../../../protocol.generated.ts'
import { asObject, type Pair, Select, say } from '../../shared/index.ts'
import { asText, expression, model, oneStep, plain, toggle } from './controls.tsx'
import { type Control, type FieldSpec, Fields, type Values } from './fields.tsx'
import { useSwitching } from './switching.ts'

type KeysOf<Union> = Union extends unknown ? keyof Union : never
type Test = Exclude<KeysOf<Condition>, keyof Condition>

interface TestSpec {
  label: Pair
  /** Absent for a test that takes no text. */
  field?: Omit<FieldSpec, 'name'>
}

const TESTS: Record<Test, TestSpec> = {
  contains: {
    label: ['The output contains', '输出包含'],
    field: { label: ['Text to find', '要查找的文本'], control: plain({ keep: true }) },
  },
  regex: {
    label: ['The output matches', '输出匹配正则'],
    field: {
      label: ['Pattern', '正则表达式'],
      control: plain({ keep: true, mono: true, placeholder: '^PASS\\b' }),
      hint: ['A JavaScript regular expression; ^ and $ work on each line.', 'JavaScript 正则表达式；^ 和 $ 按行匹配。'],
    },
  },
  marker: {
    label: ['The output has the marker', '输出带有标记'],
    field: { label: ['Marker', '标记'], control: plain({ keep: true, mono: true, placeholder: limits.doneMarker }) },
  },
  judge: {
    label: ['A model agrees that', '由模型判断'],
    field: {
      label: ['Statement', '要判断的陈述'],
      control: plain({ keep: true, tall: true }),
      hint: ['The model answers YES or NO.', '模型会回答“是”或“否”。'],
    },
  },
  expr: {
    label: ['An expression holds', '表达式成立'],
    field: { label: ['Expression', '表达式'], control: expression('last.exitCode == 0') },
  },
  last_failed: { label: ['The previous step failed', '上一步失败'] },
  tool_failed: { label: ['A tool call failed', '有工具调用失败'] },
  always: { label: ['Always', '始终成立'] },
}

const ALL_TESTS = Object.keys(TESTS) as Test[]

const testOf = (values: Values) => ALL_TESTS.find((test) => test in values)
const judging = (values: Values) => 'judge' in values

const SHARED: FieldSpec[] = [
  {
    name: 'of',
    label: ['Read the output of', '读取哪一步的输出'],
    control: oneStep(['The previous step', '上一步']),
    when: (values) => !('always' in values || 'expr' in values) || 'of' in values,
  },
  {
    name: 'model',
    label: ['Judging model', '用于判断的模型'],
    control: model(["The session's model", '会话当前的模型'], true),
    when: judging,
  },
  { name: 'aside', label: ['Ask outside the conversation', '在对话之外询问'], control: toggle, when: judging },
  {
    name: 'as_output',
    label: ['Pass the statement and the reply on as text', '把陈述和回答作为文本传给后续步骤'],
    control: toggle,
    when: judging,
  },
  {
    name: 'literal',
    label: ['Leave placeholders as written', '占位符保持原样'],
    control: toggle,
    when: (values) => 'literal' in values || asText(values.contains ?? values.marker ?? values.judge).includes('{'),
  },
  { name: 'negate', label: ['Invert the result', '结果取反'], control: toggle },
]

/** `always: false` and its like mean the opposite, which the form shows as inverted. */
function normal(value: unknown): Values {
  const values: Values = asObject(value)
  const test = testOf(values)
  return test && values[test] === false ? { ...values, [test]: true, negate: !values.negate } : values
}

export function describeCondition(value: unknown): string {
  const values = normal(value)
  const test = testOf(values)
  if (!test) return ''
  const text = asText(values[test]) || (test === 'marker' ? limits.doneMarker : '')
  const said = test === 'expr' ? text : `${say(TESTS[test].label)} ${text && `“${text}”`}`
  return values.negate ? `${say(['Not:', '取反：'])} ${said}` : said
}

/** `none` says what it means to have no condition, where that is allowed. */
export const condition = (none?: Pair): Control => ({
  nests: true,
  View({ value, onChange, problems }) {
    const values = normal(value)
    const test = testOf(values)
    const options = ALL_TESTS.map((name) => ({ value: name, label: say(TESTS[name].label) }))
    const switchTo = useSwitching<Values>()
    const choose = (next: Test | '') => {
      const operand = next && TESTS[next].field ? asText(test && values[test]) : true
      const earlier = switchTo(test ?? '', values, next)
      // Every test shares these two, so they stay as they are.
      const shared = test && { negate: values.negate, of: values.of }
      onChange(next ? { ...earlier, [next]: earlier?.[next] || operand, ...shared } : undefined)
    }
    const field = test && TESTS[test].field
    return (
      <div className="tw-stack">
        <Select<Test | ''>
          value={test ?? ''}
          options={none ? [{ value: '', label: say(none) }, ...options] : options}
          onChange={choose}
        />
        {test && (
          <Fields
            specs={field ? [{ name: test, ...field }, ...SHARED] : SHARED}
            values={values}
            problems={problems}
            update={(change) => onChange(change(values))}
          />
        )}
      </div>
    )
  },
})
