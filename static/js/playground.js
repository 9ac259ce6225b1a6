// The playground: its two forms, and the status strip.

import "./chat.js";
import "./paste.js";
import { morphChildren, parse } from "./morph.js";
import { connect } from "./socket.js";

connect("/ws/status", {}, {
  apply([id, html]) {
    const part = document.getElementById(id);
    morphChildren(part, parse(html));
    LAV.enhance(part);
  },
});
