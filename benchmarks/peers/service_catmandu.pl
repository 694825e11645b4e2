use strict;
use Catmandu;

my $out = Catmandu->exporter('JSON', file => 'peer.jsonl', line_delimited => 1);
for (my $page = 1; ; $page++) {
    my $in = Catmandu->importer('JSON', file => "$ARGV[0]?page=$page", data_path => 'results.*');
    last unless $out->add_many($in);
}
$out->commit;
