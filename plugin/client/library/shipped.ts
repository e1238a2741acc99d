// The flows that come with Turnwise are written in English.
import { type Pair, say } from '../shared/index.ts'

const SHIPPED = new Map<string | undefined, { name: Pair; description: Pair }>([
  [
    'report-protocol',
    {
      name: ['Hand off and wait for a report', '派活并等待汇报'],
      description: [
        'Sends a task to another session and waits until it reports that the work is ready.',
        '把任务发给另一个会话，等它汇报已完成。',
      ],
    },
  ],
  [
    'superagent-review',
    {
      name: ['Work, review, deliver', '开发、评审、交付'],
      description: [
        'A worker does the task, a fresh reviewer checks it, and up to three follow-ups fix what the review finds.',
        '一个子智能体完成任务，另一个全新的来评审；发现问题最多跟进修改三轮。',
      ],
    },
  ],
  [
    'best-of-three',
    {
      name: ['Best of three', '三选一'],
      description: [
        'Has three agents try a task in copies of the workspace, tests each attempt, and applies the best.',
        '三个子智能体各自在工作区副本中完成任务，逐一测试，再应用最好的一个。',
      ],
    },
  ],
  [
    'check-links',
    {
      name: ['Check links', '检查链接'],
      description: [
        'Requests each URL, eight at a time, and lists the broken ones. Needs no model.',
        '每次并行请求八个网址，列出失效的链接。无需模型。',
      ],
    },
  ],
  [
    'extract-audio',
    {
      name: ['Extract audio', '提取音频'],
      description: [
        'Turns a video into the 16 kHz mono WAV that speech recognisers take. Needs ffmpeg.',
        '把视频转成语音识别所需的 16 kHz 单声道 WAV。需要 ffmpeg。',
      ],
    },
  ],
  [
    'fix-until-green',
    {
      name: ['Fix until green', '修到测试通过'],
      description: [
        'Has the agent do a task, then repair it until the tests pass, three times at most.',
        '让智能体完成任务，再反复修复直到测试通过，最多三次。',
      ],
    },
  ],
  [
    'label-tickets',
    {
      name: ['Label tickets', '给工单打标签'],
      description: [
        'Gives each row of a spreadsheet a team and an urgency, and saves the rows as a new one.',
        '为表格的每一行标出负责团队和是否紧急，并另存为新表格。',
      ],
    },
  ],
  [
    'migration',
    {
      name: ['Migration', '批量迁移'],
      description: [
        'Has an agent change each file in a copy of the workspace, merges the files that pass a check, and reports the rest.',
        '每个文件由子智能体在工作区副本中修改，合并通过检查的文件，并报告其余的。',
      ],
    },
  ],
  [
    'plan-to-commit',
    {
      name: ['Plan to commit', '从计划到提交'],
      description: [
        'Plans a task until you approve, does it, has three reviewers check it, and commits it.',
        '修改计划直到你批准，然后执行，经三位评审者检查后提交。',
      ],
    },
  ],
  [
    'research',
    {
      name: ['Research questions', '调研问题'],
      description: [
        'Gives each question to a researcher of its own, and writes one report with a summary.',
        '每个问题交给单独的调研者，汇总成一份带摘要的报告。',
      ],
    },
  ],
  [
    'review-branch',
    {
      name: ['Review a branch', '评审分支'],
      description: [
        'Gives each changed file to a reviewer of its own, and fails if one finds a bug. Made for CI.',
        '每个改动的文件交给单独的评审者，发现缺陷即失败。适合用在 CI 中。',
      ],
    },
  ],
  [
    'summarize',
    {
      name: ['Summarize', '生成摘要'],
      description: ['Sums up a text in one model call.', '调用一次模型，总结一段文本。'],
    },
  ],
  [
    'tag-release',
    {
      name: ['Tag a release', '发布打标签'],
      description: [
        'Drafts release notes from the commits since the last tag, and tags the release once you approve them.',
        '根据上个标签以来的提交起草发布说明，经你批准后打上标签。',
      ],
    },
  ],
  [
    'transcribe',
    {
      name: ['Transcribe', '语音转文字'],
      description: [
        'Turns audio into text with the speech recogniser of your choice.',
        '用你选择的语音识别程序把音频转成文字。',
      ],
    },
  ],
  [
    'transcribe-folder',
    {
      name: ['Transcribe a folder', '批量语音转文字'],
      description: [
        'Turns each recording into text on the workers of the queue gpu, and saves the text beside it. Needs no model.',
        '在队列 gpu 的工作机上把每段录音转成文字，并保存在录音旁边。无需模型。',
      ],
    },
  ],
  [
    'nightly-check',
    {
      name: ['Nightly check', '每夜检查'],
      description: [
        'Runs the tests at two each night. If they fail, an agent looks for the cause, and the run fails with its findings.',
        '每天凌晨两点运行测试。测试失败时由智能体查找原因，运行以它的结论报错结束。',
      ],
    },
  ],
  [
    'review-pull-request',
    {
      name: ['Review pull requests', '评审拉取请求'],
      description: [
        "Takes GitHub's webhook for a pull request, and saves a review of its changes. The workspace must be a clone.",
        '接收 GitHub 拉取请求的 Webhook，评审其中的改动并保存结果。工作区必须是该仓库的克隆。',
      ],
    },
  ],
  [
    'watch-inbox',
    {
      name: ['Watch a folder', '监视目录'],
      description: [
        'Writes a summary to summaries/ for each text file that is put into inbox/.',
        '每当有文本文件放入 inbox/，就把它的摘要写到 summaries/。',
      ],
    },
  ],
  [
    'video-summary',
    {
      name: ['Video summary', '视频摘要'],
      description: [
        'Composes three flows, from video to audio to transcript to summary.',
        '组合三个流程：从视频到音频，再到文字稿和摘要。',
      ],
    },
  ],
])

/** A flow's name and description to show. A shipped flow's are translated, until someone changes either. */
export function wordsOf(flow: { id?: string; name: string; description?: string }): {
  name: string
  description: string
} {
  const { name, description } = SHIPPED.get(flow.id) ?? {}
  const unchanged = name?.[0] === flow.name && description && [undefined, description[0]].includes(flow.description)
  return unchanged
    ? { name: say(name), description: say(description) }
    : { name: flow.name, description: flow.description ?? '' }
}
