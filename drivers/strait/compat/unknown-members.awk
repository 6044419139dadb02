# SPDX-License-Identifier: GPL-2.0
#
# awk -f unknown-members.awk LIST HEADER...
#
# LIST has lines of a structure's or an enumeration's name, followed by members
# that Strait knows it to have. Prints those that the headers have besides, as
# "se_cmd.a,se_lun.b", or else "none". A flag that is defined among the members
# counts as one, and so does a listed structure that is not there.

# iscsi_target_mod has renamed some of its structures.
function canonical(name) {
	sub(/^iscsit_/, "iscsi_", name)
	return name
}

function report(what) {
	unknown = unknown (unknown == "" ? "" : ",") what
}

function note(member) {
	if (member != "" && !((type, member) in known))
		report(type "." member)
}

function last_word(text) {
	sub(/[^A-Za-z0-9_]+$/, "", text)
	sub(/.*[^A-Za-z0-9_]/, "", text)
	return text
}

function note_declaration(text,    parts, count, i) {
	if (match(text, /\(\*[A-Za-z0-9_]+\)/))
		return note(substr(text, RSTART + 2, RLENGTH - 3))

	gsub(/\[[^]]*\]|[:=][^,]*|____cacheline[a-z_]*/, "", text)
	count = split(text, parts, ",")
	for (i = 1; i <= count; i++)
		note(last_word(parts[i]))
}

function without_comments(line,    kept, at) {
	while ((at = index(line, in_comment ? "*/" : "/*"))) {
		if (!in_comment)
			kept = kept substr(line, 1, at - 1)
		line = substr(line, at + 2)
		in_comment = !in_comment
	}
	return in_comment ? kept : kept line
}

NR == FNR {
	if (NF && $1 !~ /^#/)
		listed[$1] = 1
	for (i = 2; i <= NF; i++)
		known[$1, $i] = 1
	next
}

{ $0 = without_comments($0) }

/^(struct|enum) [a-z0-9_]+ *[{]/ {
	type = canonical($2)
	if (type in listed)
		found[type] = 1
	else
		type = ""
	body = ""
	next
}

type == "" { next }

/^#/ {
	if ($1 == "#define")
		note($2)
	next
}

/^[}]/ {
	count = split(body, declarations, ";")
	for (i = 1; i <= count; i++)
		note_declaration(declarations[i])
	type = ""
	next
}

{ body = body " " $0 }

END {
	for (type in listed)
		if (!(type in found))
			report(type)
	print unknown == "" ? "none" : unknown
}
