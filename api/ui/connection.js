// Watching whether the daemon answers, whichever view is shown.

import { get } from "./api.js";
import { el, show } from "./dom.js";

const CHECK_MS = 2000;
const LIMIT_SECONDS = 5;

/** Shows a banner for as long as an outage lasts. `onAnswer` is called at each answer, with whether it ends one. */
export async function watchConnection(onAnswer) {
  const banner = document.getElementById("outage");
  let isDown = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, CHECK_MS));
    if (document.hidden) continue;
    const wasDown = isDown;
    isDown = await get("health", {}, LIMIT_SECONDS).then(
      () => false,
      () => true,
    );
    if (isDown !== wasDown) {
      show(
        banner,
        isDown && [
          "Vectr does not answer. Start it with ",
          el("code", {}, "vectr start"),
          ", and this page will go on by itself.",
        ],
      );
    }
    if (!isDown) onAnswer(wasDown);
  }
}
