import { ListTree } from 'lucide-react'
import type { ReactNode } from 'react'
import { type Flow, limits } from '../../../protocol.generated.ts'
import { Button, Field, say } from '../../shared/index.ts'
import { ENDINGS } from '../draft/levels.ts'
import { t } from '../words.ts'
import { useDraft, useEditor } from '../workbench.ts'
import { amount, choice, count, model, nested, pairs, plain, someSteps } from './controls.tsx'
import { duration } from './duration.tsx'
import { type FieldSpec, Fields, FoldedFields, type FormProps, Section } from './fields.tsx'
import { isolationFields } from './isolation.tsx'
import { line } from './kinds/spec.ts'
import { NOTIFY_FIELDS, WINDOW_FIELDS } from './notify.tsx'
import { ON_FIELD } from './on-form.tsx'
import { inputSchemas } from './schema-editor.tsx'
import { FAILURE_FIELDS } from './step-form.tsx'
import { TRACK_FIELD } from './tracking.tsx'

const MAIN: FieldSpec[] = [
  { name: 'name', label: ['Flow name', '流程名称'], control: plain() },
  { name: 'description', label: ['What it does', '流程说明'], control: plain({ tall: true }) },
  {
    name: 'inputs',
    label: ['Inputs', '输入'],
    control: inputSchemas,
    hint: ['Asked for at the start of a run. Steps read them as {{name}}.', '每次运行前填写。步骤中用 {{名称}} 引用。'],
  },
]

const BUDGET: FieldSpec[] = [
  {
    name: 'budget.tokens',
    label: ['Tokens', 'Token 数'],
    control: count(undefined, Number.MAX_SAFE_INTEGER),
    half: true,
  },
  { name: 'budget.cost', label: ['Cost', '费用'], control: amount, half: true },
  {
    name: 'budget.time',
    label: ['Working time', '工作时长'],
    control: duration,
    hint: [
      'At any of these limits the run pauses, and you can raise it.',
      '达到任一上限时运行会暂停，你可以提高后继续。',
    ],
  },
]

const DEFAULTS: FieldSpec[] = [
  { name: 'model', label: ['Model', '模型'], control: model(["The session's model", '会话当前的模型']) },
  {
    name: 'context',
    label: ["An agent's context", '子智能体的上下文'],
    control: choice({
      full: ["With the workspace's instructions and skills", '包含工作区指令和技能'],
      lean: ['Only the task', '仅任务本身'],
    }),
  },
  ...FAILURE_FIELDS.filter(({ name }) => name === 'timeout' || name.startsWith('retry.')),
  TRACK_FIELD,
  { name: 'runs_on', label: ['Queue of workers', '工作机队列'], control: line() },
  {
    name: 'env',
    label: ['Environment variables', '环境变量'],
    control: pairs({ untyped: true }),
    hint: [
      'Model steps, commands and requests take these defaults unless they say otherwise.',
      '模型步骤、命令和请求未单独设置时，使用这些默认值。',
    ],
  },
]

const DEFAULTS_FIELD: FieldSpec = {
  name: 'defaults',
  label: ['Defaults for steps', '步骤的默认值'],
  control: nested(DEFAULTS),
}

const ISOLATION: FieldSpec[] = isolationFields(['Run in a copy of the workspace', '在工作区的副本中运行'])

const LIMITS: FieldSpec[] = [
  {
    name: 'start',
    label: ['Start at', '起点'],
    control: someSteps,
    hint: ['By default, the first step.', '默认是第一个步骤。'],
  },
  {
    name: 'concurrency',
    label: ['Steps at the same time', '同时运行的步骤数'],
    control: count(limits.defaultConcurrency),
  },
  {
    name: 'max_steps',
    label: ['Most steps in a run', '单次运行的步数上限'],
    control: count(limits.defaultMaxSteps),
    half: true,
  },
  {
    name: 'max_turns',
    label: ['Most turns of a step', '单个步骤的轮数上限'],
    control: count(limits.defaultMaxTurns),
    half: true,
  },
  { name: 'queue.limit', label: ['Runs at the same time', '同时进行的运行数'], control: count(), half: true },
  { name: 'queue.group', label: ['Queue group', '队列分组'], control: plain(), half: true },
]

export function FlowForm({ flow }: { flow: Flow }): ReactNode {
  const { bench } = useEditor()
  const { draft } = bench
  const form: FormProps = {
    values: flow,
    problems: useDraft((state) => state.problems).filter(({ step, within }) => step === undefined && !within),
    update: (change, field) => draft.edit(change, field),
  }
  return (
    <>
      <Fields specs={MAIN} {...form} />
      <FoldedFields title={say(ON_FIELD.label)} specs={[ON_FIELD]} {...form} />
      <FoldedFields title={say(DEFAULTS_FIELD.label)} specs={[DEFAULTS_FIELD]} {...form} />
      <FoldedFields title={say(['Budget', '预算'])} specs={BUDGET} {...form} />
      <FoldedFields title={say(['Isolation', '隔离'])} specs={ISOLATION} {...form} />
      <Section title={say(['Window', '时间窗口'])} open={flow.window !== undefined}>
        <Fields specs={WINDOW_FIELDS} {...form} />
      </Section>
      <FoldedFields title={say(['Notices', '通知'])} specs={NOTIFY_FIELDS} {...form} />
      <Section title={t('atTheEnd')} open={ENDINGS.some((ending) => flow[ending])}>
        <div className="tw-stack">
          {ENDINGS.map((ending) => (
            <Field key={ending} group label={t(ending)} hint={t(`${ending}.hint`)}>
              <div>
                <Button small icon={ListTree} onClick={() => bench.open([ending])}>
                  {t(flow[ending] ? 'openSteps' : 'addSteps')}
                </Button>
              </div>
            </Field>
          ))}
        </div>
      </Section>
      <FoldedFields title={say(['Start and limits', '起点与限制'])} specs={LIMITS} {...form} />
    </>
  )
}
