import { shortModel } from '../../../shared/index.ts'
import { model, template } from '../controls.tsx'
import { promptWithFiles } from '../prompt.tsx'

import { joined, type KindTable, MODEL, SESSIONS_MODEL } from './spec.ts'

export const SESSION: KindTable<'prompt' | 'model' | 'command'> = {
  prompt: {
    group: 'session',
    hint: ['Send a message and wait for the reply', '发送一条消息并等待回复'],
    summary: (step) => step.text,
    fields: [
      { name: 'text', label: ['Prompt', '提示词'], control: promptWithFiles },
      { name: 'model', label: ['Model for this turn', '本轮使用的模型'], control: model(SESSIONS_MODEL) },
    ],
  },
  model: {
    group: 'session',
    hint: ['Switch the model for the turns that follow', '切换后续对话使用的模型'],
    summary: (step) => joined(step.model && shortModel(step.model), step.effort),
    fields: [{ name: 'model', label: MODEL, control: model(['Choose a model…', '请选择模型…']) }],
  },
  command: {
    group: 'session',
    hint: ['Run a DSH command, such as /compact', '运行 DSH 命令，如 /compact'],
    summary: (step) => step.command,
    fields: [
      { name: 'command', label: ['Command', '命令'], control: template({ syntax: 'prompt', placeholder: '/compact' }) },
    ],
  },
}
