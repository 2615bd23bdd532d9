// Tells the server the viewer's time zone, for the times that it shows and for "Today".
"use strict";
document.cookie = `aimemory_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/admin/; max-age=31536000; samesite=lax`;
