// Requests that outlast an ended session, and one whose progress can be followed both ways.

import { signInAgain } from "../session.js";

// With this header, an ended session is answered directly, not by a redirect that would hide it.
export const FROM_A_SCRIPT = "HX-Request";

class SessionEnded extends Error {
  message = "Your session has ended. Sign in, and try again.";
}

/** If the session has ended, ask for the password over the page, which keeps the chosen files. */
async function signedIn(attempt, form) {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof SessionEnded && (await signInAgain()))) throw error;
    form?.set("csrfmiddlewaretoken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    return attempt();
  }
}

export function fetchSignedIn(url, body) {
  return signedIn(async () => {
    const headers = { [FROM_A_SCRIPT]: "true", "Idempotency-Key": `${Date.now()}-${Math.random()}` };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers });
    if (response.headers.has("X-Session-Ended")) throw new SessionEnded();
    return response;
  }, body);
}

/** Post a form. The server answers with lines of JSON, each passed to `onStep` as it comes. */
export const post = (url, form, listeners) => signedIn(() => postOnce(url, form, listeners), form);

function postOnce(url, form, { onSent = () => {}, onStep }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const accepted = () => request.getResponseHeader("Content-Type")?.includes("ndjson");
    let read = 0;
    let last = { done: 1 };
    const readLines = () => {
      if (!accepted()) return;
      const end = request.responseText.lastIndexOf("\n") + 1;
      for (const line of request.responseText.slice(read, end).split("\n").filter(Boolean)) {
        last = JSON.parse(line);
        onStep(last);
      }
      read = end;
    };
    request.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
    request.onprogress = readLines;
    request.onloadend = () => {
      readLines();
      if (accepted() && last.done === 1) resolve();
      else if (request.getResponseHeader("X-Session-Ended")) reject(new SessionEnded());
      else reject(new Error(last.done === 0 ? last.reason : failure(request)));
    };
    request.open("POST", url);
    request.setRequestHeader(FROM_A_SCRIPT, "true");
    request.send(form);
  });
}

function failure({ status, responseText }) {
  if (status === 413) return "The server refuses a file of this size.";
  if (status === 400 && !responseText.startsWith("<")) return responseText;
  return status ? "The server could not take this file." : "The file could not be sent. Check your connection.";
}
