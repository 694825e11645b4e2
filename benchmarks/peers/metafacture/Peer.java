import org.metafacture.biblio.marc21.Marc21Decoder;
import org.metafacture.biblio.marc21.MarcXmlHandler;
import org.metafacture.io.FileOpener;
import org.metafacture.io.ObjectWriter;
import org.metafacture.io.RecordReader;
import org.metafacture.json.JsonEncoder;
import org.metafacture.xml.XmlDecoder;

public class Peer {
    public static void main(String[] arguments) {
        FileOpener opener = new FileOpener();
        JsonEncoder json = new JsonEncoder();
        json.setReceiver(new ObjectWriter<String>("peer.jsonl"));
        if (arguments[0].endsWith(".xml")) {
            opener.setReceiver(new XmlDecoder()).setReceiver(new MarcXmlHandler()).setReceiver(json);
        } else {
            opener.setReceiver(new RecordReader()).setReceiver(new Marc21Decoder()).setReceiver(json);
        }
        opener.process(arguments[0]);
        opener.closeStream();
    }
}
