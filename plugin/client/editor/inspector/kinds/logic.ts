import { limits } from '../../../../protocol.generated.ts'
import { kindLabel, say } from '../../../shared/index.ts'
import { condition, describeCondition } from '../condition.tsx'
import { count, expression, libraryFlow, pairs, template } from '../controls.tsx'
import { namedSchemas } from '../schema-editor.tsx'
import { InlineStep } from '../step-form.tsx'

import { either, has, joined, type KindTable, SHARING } from './spec.ts'

export const LOGIC: KindTable<'branch' | 'loop' | 'checkpoint' | 'each' | 'call' | 'fail'> = {
  branch: {
    group: 'logic',
    hint: ['Take one of two ways, if or else', '按条件二选一'],
    blank: { if: { contains: '' } },
    summary: (step) => describeCondition(step.if),
    fields: [{ name: 'if', label: ['Condition', '条件'], control: condition() }],
  },
  loop: {
    group: 'logic',
    hint: ['Repeat until a condition holds', '重复执行，直到条件成立'],
    blank: { max: 3 },
    summary: (step) =>
      joined(describeCondition(step.until), step.max !== undefined && `${say(['at most', '最多'])} ${step.max}×`),
    fields: [
      { name: 'until', label: ['Leave when', '退出条件'], control: condition(['The rounds are used up', '轮数用完']) },
      {
        name: 'max',
        label: ['Most rounds', '最多轮数'],
        control: count(limits.defaultLoopMax),
        hint: ['Link “again” back to the first step to repeat.', '把“再来一轮”连回要重复的第一步。'],
      },
    ],
  },
  checkpoint: {
    group: 'logic',
    hint: ['Wait for a person to approve or fill in a form', '等待人工确认或填写表单'],
    summary: (step) => step.note,
    fields: [
      { name: 'note', label: ['Question', '提示语'], control: template() },
      { name: 'show', label: ['Output to show', '要展示的内容'], control: template({ placeholder: '{last.text}' }) },
      { name: 'form', label: ['Fields to ask for', '需要填写的字段'], control: namedSchemas },
    ],
  },
  each: {
    group: 'logic',
    hint: ['Run one step for every item of a list', '对列表中的每一项执行一个步骤'],
    blank: { do: { kind: 'agent' } },
    summary: (step) => step.items && joined(step.items, step.do && kindLabel(step.do.kind)),
    fields: [
      {
        name: 'items',
        label: ['List', '列表'],
        control: expression('input.files'),
        hint: ['An expression. The step below reads {item}.', '一个表达式。下面的步骤用 {item} 读取当前项。'],
      },
      { name: 'do', label: ['For each item', '对每一项执行'], control: { View: InlineStep, nests: true } },
      ...SHARING,
    ],
  },
  call: {
    group: 'logic',
    hint: ['Run a flow from the library', '运行流程库中的另一个流程'],
    summary: (step) => step.flow,
    fields: [
      {
        name: 'flow',
        label: ['Flow', '流程'],
        control: libraryFlow,
        hint: ['Its id. Add @1.2.0 or @latest for a version.', '流程 ID。可加 @1.2.0 或 @latest 指定版本。'],
      },
      either('inputs', ["Pass on this run's inputs", '沿用本次运行的输入'], ['Set its inputs', '单独设置输入'], {}),
      { name: 'inputs', label: ['Inputs', '输入'], control: pairs({ keep: true }), when: has('inputs') },
    ],
  },
  fail: {
    group: 'logic',
    hint: ['End the run with an error', '以错误结束本次运行'],
    summary: (step) => step.message,
    fields: [{ name: 'message', label: ['Message', '错误信息'], control: template() }],
  },
}
