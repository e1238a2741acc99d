import { model } from '../controls.tsx'
import { promptWithFiles } from '../prompt.tsx'
import { hasOwnText, type KindSpec, MODELS_FOLDER, SESSIONS_MODEL, TEXT_FILE } from './spec.ts'

export const PROMPT_STEP: KindSpec<'prompt'> = {
  group: 'session',
  hint: ['Send a message and wait for the reply', '发送一条消息并等待回复'],
  summary: (step) => step.text || step.text_file,
  fields: [
    { name: 'text', label: ['Prompt', '提示词'], control: promptWithFiles, when: hasOwnText },
    ...TEXT_FILE,
    { name: 'model', label: ['Model for this turn', '本轮使用的模型'], control: model(SESSIONS_MODEL) },
    MODELS_FOLDER,
  ],
}
