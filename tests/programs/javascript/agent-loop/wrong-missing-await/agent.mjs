// Two .mjs files with a live exported counter. Slip: no await inside try, so a bad call's rejection escapes the catch.
import { ask, runTool, steps } from "./api.mjs";

async function safely(call) {
  try {
    return runTool(call.function.name, JSON.parse(call.function.arguments));
  } catch (error) {
    return `error: ${error.message}`;
  }
}

const messages = [{ role: "user", content: process.env.TASK }];
let outcome = "budget";
while (steps < Number(process.env.MAX_STEPS)) {
  const { message, finish_reason } = await ask(messages);
  if (finish_reason === "length") { outcome = "stuck"; break; }
  if (!message.tool_calls) { console.log(message.content); outcome = "done"; break; }
  messages.push(message);
  for (const call of message.tool_calls) {
    messages.push({ role: "tool", tool_call_id: call.id, content: await safely(call) });
  }
}
console.log(`Result: ${outcome} after ${steps} steps`);
